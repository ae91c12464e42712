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

test("a condition can negate, match and name a header, and is shown as it was typed", () => {
  const typed = "header:Key ~ ^a=\ncode != 0\n$.a[?@.b==1] !~ x\nid = ~7";
  const value = read("conditions", typed);
  expect(value).toEqual({
    "header:Key": { $matches: "^a=" },
    code: { $not: "0" },
    "$.a[?@.b==1]": { $not: { $matches: "x" } },
    id: "~7",
  });
  expect(show("conditions", value)).toBe(typed);
  expect(show("conditions", { code: `{"$not":0}` })).toBe("code != 0");
  for (const json of ["7", 7, "words", { a: [false] }])
    expect(read("json", show("json", json))).toEqual(json);
});

test("only whole pieces are highlighted, and no text is lost", () => {
  const text = "$130 in 30 days (or $30.)";
  const runs = highlight(text, ["30", "30 days", "$30"]);
  expect(runs.filter((run) => run.marked).map((run) => run.text)).toEqual(["30 days", "$30"]);
  expect(runs.map((run) => run.text).join("")).toBe(text);
});
