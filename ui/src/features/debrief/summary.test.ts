import { expect, test } from "vitest";
import type { Judgement, Outcome, TrialResult } from "@/generated/api";
import { headline } from "./summary";

function trial(pass: number, outcome: Outcome, more: Partial<TrialResult> = {}): TrialResult {
  const checks = [{ outcome, happened: "", calls: [], unsourced: [] }];
  return {
    pass,
    counted: true,
    fired: [0],
    ending: { how: "exited", code: 0 },
    checks,
    unsure_of: [],
    ...more,
  };
}

test("a trial that did not count is no evidence either way", () => {
  const trials = [trial(1, "missed", { counted: false }), trial(2, "met"), trial(3, "missed")];

  expect(headline({ verdict: "broken", trials } as Judgement, "drill")).toBe(
    "The prediction broke in 1 of 2 trials",
  );
});

test("a hang breaks a trial that met every check", () => {
  const trials = [trial(1, "met", { ending: { how: "hung" } })];
  expect(headline({ verdict: "broken", trials } as Judgement, "drill")).toBe(
    "The prediction broke in 1 of 1 trial",
  );
});
