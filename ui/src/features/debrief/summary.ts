import { plural } from "@/format";
import type { Judgement, Purpose } from "@/generated/api";

import { trialMark } from "../run/passes";

export function headline({ verdict, trials, baseline }: Judgement, purpose: Purpose): string {
  if (verdict === "aborted") return "The run was stopped";
  if (purpose === "baseline")
    return baseline?.healthy ? "The baseline is healthy" : "The baseline is not healthy";
  const counted = trials.filter((trial) => trial.counted);
  const missed = counted.filter((trial) => trialMark(trial) === "missed");
  if (verdict === "broken")
    return `The prediction broke in ${missed.length} of ${plural(counted.length, "trial")}`;
  if (verdict === "held")
    return `The prediction held in ${counted.length} of ${plural(counted.length, "trial")}`;
  return "The run was inconclusive";
}
