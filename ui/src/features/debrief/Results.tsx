import { Link } from "react-router";
import { Badge, Card, Row, Sentence, Table } from "@/components";
import type { PassRate, RunView, TrialResult } from "@/generated/api";
import { paths } from "@/paths";
import { type Mark, MARKS, OutcomeMark } from "../run/OutcomeMark";
import { passName } from "../run/passes";
import styles from "./Debrief.module.css";
import { checkMark, worstOf } from "./summary";

const MOST_MARKS = 20;

/** Each prediction beside what happened. */
export function Results({ run }: { run: RunView }) {
  const { trials, rate } = run.judgement;
  const { id, drill, opened } = run.summary;
  if (opened.purpose === "baseline") return null;
  return (
    <Card>
      <blockquote className={styles.statement}>{drill?.hypothesis?.statement}</blockquote>
      <Table
        label="Predictions and what happened"
        columns={["We predicted", "What happened", "Trials"]}
      >
        {run.predictions.map((sentence, index) => {
          const worst = worstOf(trials, index);
          return (
            <tr key={index}>
              <td>
                <Sentence>{sentence}</Sentence>
              </td>
              <td>
                {worst ? (
                  <>
                    <span className={worst.check.outcome === "missed" ? styles.missed : undefined}>
                      <Sentence>{worst.check.happened}</Sentence>
                    </span>{" "}
                    {worst.check.calls.length > 0 && (
                      <Link
                        className="small number"
                        to={paths.live(id, { pass: worst.pass, call: worst.check.calls.at(-1) })}
                      >
                        See the {worst.check.calls.length === 1 ? "call" : "calls"}
                      </Link>
                    )}
                  </>
                ) : (
                  <span className="muted">No trial counted</span>
                )}
              </td>
              <td>
                <Marks run={id} trials={trials} index={index} />
              </td>
            </tr>
          );
        })}
      </Table>
      {rate && <Rate rate={rate} />}
    </Card>
  );
}

function Marks({ run, trials, index }: { run: string; trials: TrialResult[]; index: number }) {
  if (trials.length > MOST_MARKS) {
    const marks = trials.map((it) => checkMark(it, index));
    const tally = (mark: Mark) => marks.filter((it) => it === mark).length;
    return (
      <Row gap={1}>
        {[...new Set(marks)].map((mark) => (
          <Badge key={mark} tone={MARKS[mark].tone}>
            {tally(mark)} {MARKS[mark].word.toLowerCase()}
          </Badge>
        ))}
      </Row>
    );
  }
  return (
    <div className={styles.marks}>
      {trials.map((trial) => (
        <Link key={trial.pass} to={paths.live(run, { pass: trial.pass })}>
          <OutcomeMark mark={checkMark(trial, index)} of={passName(trial.pass)} />
        </Link>
      ))}
    </div>
  );
}

function Rate({ rate: { passed, of, low_percent: low, high_percent: high } }: { rate: PassRate }) {
  return (
    <div className={styles.rate}>
      <p>
        <strong>
          {passed} of {of} passed.
        </strong>{" "}
        <span className="muted">
          Agents vary: the true pass rate is between {low}% and {high}%, at 95% confidence.
        </span>
      </p>
      <div className={styles.scale} aria-hidden>
        0%
        <div>
          <span className={styles.interval} style={{ left: `${low}%`, right: `${100 - high}%` }} />
          <span className={styles.seen} style={{ left: `${(100 * passed) / of}%` }} />
        </div>
        100%
      </div>
    </div>
  );
}
