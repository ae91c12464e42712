import { plural } from "@/format";
import type { CheckResult, Judgement, Purpose, TrialResult } from "@/generated/api";
import type { Mark } from "../run/OutcomeMark";
import { trialMark } from "../run/passes";

export function headline({ verdict, trials, baseline }: Judgement, purpose: Purpose): string {
  if (verdict === "aborted") return "The run was stopped";
  if (purpose === "baseline")
    return baseline?.healthy ? "The baseline is healthy" : "The baseline is not healthy";
  const counted = trials.filter((it) => it.counted);
  const missed = counted.filter((it) => trialMark(it) === "missed");
  if (verdict === "broken")
    return `The hypothesis broke in ${missed.length} of ${plural(counted.length, "trial")}`;
  if (verdict === "held")
    return `The hypothesis held in ${counted.length} of ${plural(counted.length, "trial")}`;
  return "The run was inconclusive";
}

export function checkMark(trial: TrialResult, index: number): Mark {
  return trial.counted ? (trial.checks[index]?.outcome ?? "undecided") : "uncounted";
}

const WORST_FIRST: Mark[] = ["missed", "undecided", "waiting", "met"];

/** How one prediction fared over all trials, told by the first trial where it fared worst. */
export function worstOf(
  trials: TrialResult[],
  index: number,
): { pass: number; check: CheckResult } | undefined {
  for (const mark of WORST_FIRST) {
    const trial = trials.find((it) => checkMark(it, index) === mark);
    const check = trial?.checks[index];
    if (check) return { pass: trial.pass, check };
  }
  return undefined;
}
