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
  if (moment === null) return run.judgement.trials.find((it) => it.pass === pass)?.checks ?? [];
  return history.data?.findLast((it) => it.at_ms <= moment)?.checks ?? [];
}

interface PredictionsProps {
  predictions: string[];
  pass: number;
  checks: ReturnType<typeof useChecks>;
}

export function Predictions({ predictions, pass, checks }: PredictionsProps) {
  if (predictions.length === 0) return null;
  return (
    <Card title="Predictions">
      {pass === 0 && (
        <p className="muted small">The baseline has no fault. These are judged in the trials.</p>
      )}
      <List>
        {predictions.map((sentence, index) => {
          const check = checks[index];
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
