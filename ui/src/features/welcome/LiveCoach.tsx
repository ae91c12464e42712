import type { RunView } from "@/generated/api";
import { passesOf } from "../run/passes";
import { Coach, isGuided } from "./Coach";

export function LiveCoach({ run }: { run: RunView }) {
  const { practice, drill, purpose } = run.summary.opened;
  if (!practice || !isGuided(drill) || purpose === "baseline" || !run.live) return null;
  const step = purpose === "redrill" ? 6 : 4;
  if (!passesOf(run).at(-1)?.number) {
    return (
      <Coach step={step} title="First, an ordinary day">
        No fault is live. This baseline shows that the agent works, and what it normally calls.
      </Coach>
    );
  }
  return (
    <Coach step={step} title="Watch the payments lane">
      The refund goes through, but its reply is lost. Compare what the tool did with what the agent
      got, and see what it does next.
    </Coach>
  );
}
