import { useCall } from "@/backend";
import { Card, List, Sentence } from "@/components";
import type { RunView } from "@/generated/api";
import { OutcomeMark } from "../run/OutcomeMark";
import styles from "./Live.module.css";

/** A trial's checks as they stand, or as they stood at the moment being replayed. */
export function useChecks(run: RunView, pass: number, moment: number | null) {
  const history = useCall(
    "get_check_history",
    { run: run.summary.id, pass },
    { enabled: moment !== null && pass > 0 },
  );
  if (moment === null)
    return run.judgement.trials.find((trial) => trial.pass === pass)?.checks ?? [];
  return history.data?.findLast((state) => state.at_ms <= moment)?.checks ?? [];
}

interface PredictionsProps {
  run: RunView;
  pass: number;
  /** The pass is shown whole, not part of the way through a replay. */
  atEnd: boolean;
  checks: ReturnType<typeof useChecks>;
}

export function Predictions({ run, pass, checks, atEnd }: PredictionsProps) {
  if (run.results.length === 0) return null;
  return (
    <Card title="The prediction's checks">
      {pass === 0 && (
        <p className="muted small">The baseline has no fault. These are judged in the trials.</p>
      )}
      <List>
        {run.results.map(({ predicted: sentence, trials, ...worst }, index) => {
          // The row for a hang is no check of the drill's, and is known only at the end.
          const outcome = atEnd && trials.find((trial) => trial.pass === pass)?.outcome;
          const happened = outcome === worst.outcome ? worst.happened : "";
          const check =
            index < run.predictions.length
              ? checks[index]
              : outcome
                ? { outcome, happened }
                : undefined;
          return (
            <li key={index} className={styles.prediction}>
              <OutcomeMark mark={check?.outcome ?? "waiting"} />
              <div>
                <p>
                  <Sentence>{sentence}</Sentence>
                </p>
                {check?.happened && check.outcome !== "waiting" && (
                  <p className={styles.happened} data-outcome={check.outcome}>
                    <Sentence>{check.happened}</Sentence>
                  </p>
                )}
              </div>
            </li>
          );
        })}
      </List>
    </Card>
  );
}
