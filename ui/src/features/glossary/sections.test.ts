import { expect, test } from "vitest";
import glossary from "../../../../docs/glossary.md?raw";
import { sectionsOf } from "./sections";

test("the manual's glossary reads as words with their meanings", () => {
  const entries = sectionsOf(glossary).flatMap((section) => section.entries);
  const words = entries.map(([word]) => word);
  expect(words).toEqual(expect.arrayContaining(["Held", "Broken", "Inconclusive", "Aborted"]));
  expect(new Set(words).size).toBe(words.length);
  // The window shows no links, and each meaning ends as a sentence does.
  expect(entries.filter(([, meaning]) => /\]\(|[^.]$/.test(meaning))).toEqual([]);
});
