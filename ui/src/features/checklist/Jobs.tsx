import { useAction } from "@/backend";
import { Card, ErrorNotice, Select, Sentence } from "@/components";
import type { ChecklistView } from "@/generated/api";

const CHOICES = [1, 2, 4, 8, 16];

/** Offered for a drill that has a stand-in, since no other can run its trials side by side. */
export function Jobs({ checklist }: { checklist: ChecklistView }) {
  const set = useAction("set_jobs");
  const { jobs, shared_between_trials: shared } = checklist;
  const dependencies = Object.values(checklist.view.drill.dependencies);
  const isOffered = shared.length === 0 || dependencies.some((one) => one?.stand_in);
  const hasSeveralTrials = checklist.sweep !== null || checklist.trials > 1;
  if (jobs === 1 && !(isOffered && hasSeveralTrials)) return null;
  return (
    <Card title="Trials side by side">
      <Select
        label="Trials at a time"
        hint={
          shared.length === 0
            ? "Each has a proxy and stand-ins of its own. One stop ends them all."
            : undefined
        }
        disabled={shared.length > 0 && jobs === 1}
        options={CHOICES.map((choice) => ({ value: String(choice), label: String(choice) }))}
        value={String(jobs)}
        onChange={(choice) => set.mutate({ checklist: checklist.id, jobs: Number(choice) })}
      />
      {shared.map((why) => (
        <p key={why} className="muted small">
          <Sentence>{why}</Sentence>
        </p>
      ))}
      <ErrorNotice error={set.error} />
    </Card>
  );
}
