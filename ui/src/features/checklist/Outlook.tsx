import { Zap } from "lucide-react";
import { Card, List, Sentence } from "@/components";
import { plural } from "@/format";
import type { Drill, DrillView, SweepScope } from "@/generated/api";
import styles from "./Outlook.module.css";

/** What the drill will do, beside what the team says will come of it. */
export function Outlook({ view, sweep }: { view: DrillView; sweep?: SweepScope | null }) {
  const statement = view.drill.hypothesis?.statement.trim();
  return (
    <>
      <Card title="The faults">
        <Wiring drill={view.drill} isSwept={Boolean(sweep)} />
        {sweep && (
          <p>
            Any call that the agent makes, with up to {plural(sweep.depth, "fault")} in a trial
            {sweep.budget && `, for at most ${sweep.budget}`}.{" "}
            <span className="muted small">The kinds are {sweep.kinds.join(", ")}.</span>
          </p>
        )}
        <List>
          {view.faults.map((fault, index) => (
            <li key={index}>
              <Sentence>{fault}</Sentence>
            </li>
          ))}
        </List>
        {view.faults.length === 0 && !sweep && (
          <p className="muted">Nothing yet. Choose “Change the drill”, and add a fault.</p>
        )}
      </Card>
      <Card title="We predict">
        {statement ? (
          <blockquote className={styles.statement}>{statement}</blockquote>
        ) : (
          <p className="muted">No prediction is written yet.</p>
        )}
        <List>
          {view.predictions.map((prediction, index) => (
            <li key={index}>
              <Sentence>{prediction}</Sentence>
            </li>
          ))}
        </List>
      </Card>
    </>
  );
}

function Wiring({ drill, isSwept }: { drill: Drill; isSwept: boolean }) {
  const names = Object.keys(drill.dependencies);
  const faulted = new Set(
    isSwept ? names : drill.faults.map((fault) => fault.target.split(".")[0]),
  );
  const middle = names.length / 2;
  return (
    <div className={styles.wiring}>
      <span className={styles.node} data-tone="accent">
        {drill.agent.name ?? "agent"}
      </span>
      <div className={styles.wires}>
        <svg viewBox={`0 0 1 ${names.length}`} preserveAspectRatio="none" aria-hidden>
          {names.map((name, row) => (
            <path
              key={name}
              data-faulted={faulted.has(name)}
              d={`M0 ${middle} C.5 ${middle} .5 ${row + 0.5} 1 ${row + 0.5}`}
            />
          ))}
        </svg>
      </div>
      <ul>
        {names.map((name) => (
          <li key={name} className={styles.node} data-tone={faulted.has(name) ? "warn" : "neutral"}>
            {faulted.has(name) && <Zap role="img" aria-label="Faulted:" />}
            {name}
          </li>
        ))}
      </ul>
    </div>
  );
}
