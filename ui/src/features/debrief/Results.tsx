import { Link } from "react-router";
import { Badge, Card, Row, Sentence, Table } from "@/components";
import { plural } from "@/format";
import type { PassRate, RunView, TrialOutcome } from "@/generated/api";
import { paths } from "@/paths";
import { type Mark, MARKS, OutcomeMark } from "../run/OutcomeMark";
import { passName } from "../run/passes";
import styles from "./Debrief.module.css";

const MOST_MARKS = 20;

/** Each prediction beside what happened. */
export function Results({ run }: { run: RunView }) {
  const { rate } = run.judgement;
  const { id, drill, opened } = run.summary;
  if (opened.purpose === "baseline") return null;
  return (
    <Card>
      <blockquote className={styles.statement}>{drill?.hypothesis?.statement}</blockquote>
      <Table
        label="The prediction and what happened"
        columns={["We predicted", "What happened", "Trials"]}
      >
        {run.results.map(({ predicted, outcome, pass, happened, calls, trials }, index) => (
          <tr key={index}>
            <td>
              <Sentence>{predicted}</Sentence>
            </td>
            <td>
              {pass === null ? (
                <span className="muted">No trial counted</span>
              ) : (
                <>
                  <span className={outcome === "missed" ? styles.missed : undefined}>
                    <Sentence>{happened}</Sentence>
                  </span>{" "}
                  {calls.length > 0 && (
                    <Link
                      className="small number"
                      to={paths.live(id, { pass, call: calls.at(-1) })}
                    >
                      See the {calls.length === 1 ? "call" : "calls"}
                    </Link>
                  )}
                </>
              )}
            </td>
            <td>
              <Marks run={id} trials={trials} />
            </td>
          </tr>
        ))}
      </Table>
      {rate && <Rate rate={rate} trials={run.judgement.trials.length} />}
    </Card>
  );
}

const markOf = (trial: TrialOutcome): Mark => trial.outcome ?? "uncounted";

function Marks({ run, trials }: { run: string; trials: TrialOutcome[] }) {
  if (trials.length > MOST_MARKS) {
    const marks = trials.map(markOf);
    const tally = (mark: Mark) => marks.filter((other) => other === mark).length;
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
          <OutcomeMark mark={markOf(trial)} of={passName(trial.pass)} />
        </Link>
      ))}
    </div>
  );
}

function Rate({ rate, trials }: { rate: PassRate; trials: number }) {
  const { passed, of, low_percent: low, high_percent: high } = rate;
  return (
    <div className={styles.rate}>
      <p>
        <strong>
          {passed} of {of} passed.
        </strong>{" "}
        <span className="muted">
          Agents vary: the true pass rate is between {low}% and {high}%, at 95% confidence.
          {trials > of && ` It leaves out ${plural(trials - of, "trial")} that decided nothing.`}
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
