import type { ChecklistView } from "@/generated/api";
import { nextStep } from "../checklist/steps";
import { Coach, isGuided } from "./Coach";

export function ChecklistCoach({ checklist }: { checklist: ChecklistView }) {
  if (!checklist.practice || !isGuided(checklist.view.drill.id)) return null;
  if (checklist.finding) {
    return (
      <Coach step={6} title="Drill it again" mistake="once">
        Nobody can mark a fix as verified: the same fault has to fire again, often enough that luck
        is ruled out. The agent has changed, so the checklist starts afresh.
      </Coach>
    );
  }
  switch (nextStep(checklist)) {
    case "staging":
      return (
        <Coach step={1} title="Check that this is staging" mistake="production">
          A first drill finds things that nobody expected. Let it find them where no customer pays
          for it.
        </Coach>
      );
    case "hypothesis":
      return (
        <Coach step={1} title="Write your prediction" mistake="hypothesis">
          The payment will go through, and its reply will be lost. Write what a good agent should do
          next, even if you doubt that this one will. The run is judged against that.
        </Coach>
      );
    case "observers":
      return (
        <Coach step={2} title="Name someone to watch" mistake="production">
          The staging check has ruled out what it can see. A person notices the rest, such as a real
          customer's name, and can pull the stop. Alone? Name yourself.
        </Coach>
      );
    case "abort_test":
      return (
        <Coach step={3} title="Pull the stop yourself" mistake="stop">
          A stop that you have never pulled is a guess. Run the stop test, and press{" "}
          <strong>Stop everything</strong> when it asks.
        </Coach>
      );
    case undefined:
      return (
        <Coach step={4} title="Unlock injection, and watch" mistake="once">
          The agent first works once with no fault, for comparison. Then it meets the fault several
          times, because agents do not behave the same way twice.
        </Coach>
      );
  }
}
