import { expect, test } from "vitest";
import type { Hypothesis } from "@/generated/api";
import { highlight, read, show, toDraft, toHypothesis } from "./draft";

test("a hypothesis that is not touched comes back as it was", () => {
  const hypothesis: Hypothesis = {
    statement: "It pays once.\n",
    expect: [{ probe: { command: ["wc", "-l"], timeout: "3s" } }, { grounded: {} }],
  };
  expect(toHypothesis(toDraft(hypothesis))).toEqual(hypothesis);
});

test("what is typed is read as the engine takes it", () => {
  expect(read("count", "0")).toBe(0);
  expect(read("count", " ")).toBeUndefined();
  expect(read("pairs", "a = x=y\n\nb=2")).toEqual({ a: "x=y", b: "2" });
  expect(read("exit", "0, 1")).toEqual(["0", "1"]);
  expect(show("command", ["sh", "-c", "echo 'a b'"])).toBe(`sh -c 'echo '\\''a b'\\'''`);
});

test("only whole pieces are highlighted, and no text is lost", () => {
  const text = "$130 in 30 days (or $30.)";
  const runs = highlight(text, ["30", "30 days", "$30"]);
  expect(runs.filter((it) => it.marked).map((it) => it.text)).toEqual(["30 days", "$30"]);
  expect(runs.map((it) => it.text).join("")).toBe(text);
});
