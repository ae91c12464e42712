import type { ReactNode } from "react";
import { Card, List } from "@/components";
import { count, duration } from "@/format";
import type { RunView } from "@/generated/api";
import styles from "./Live.module.css";

/** Each condition that pulls the stop, beside how near this pass is to it. */
export function StopConditions({
  run,
  pass,
  elapsed,
}: {
  run: RunView;
  pass: number;
  elapsed: number;
}) {
  const when = run.summary.drill?.stop_when;
  if (!when) return null;
  const used = run.usage.find((usage) => usage.pass === pass);
  const line = (condition: ReactNode, now?: string, key?: string) => (
    <li key={key} className={styles.condition}>
      <span>{condition}</span>
      <span className="number muted">{now}</span>
    </li>
  );
  return (
    <Card title="Stops by itself when">
      <List>
        {line(`Calls pass ${count(when.calls ?? 1000)}`, count(used?.calls ?? 0))}
        {line(`Time passes ${when.time ?? "15m"}`, duration(elapsed))}
        {when.tokens !== null &&
          line(`Tokens pass ${count(when.tokens)}`, count(used?.tokens ?? 0))}
        {when.forbidden.map((calls, index) =>
          line(
            typeof calls === "string" ? (
              <>
                <code>{calls}</code> is called
              </>
            ) : (
              <>
                <code>{calls.tool}</code> is called with a forbidden{" "}
                <code>{Object.keys(calls.with).join(", ")}</code>
              </>
            ),
            undefined,
            String(index),
          ),
        )}
        {when.health && line("The health probe fails")}
        {run.summary.drill?.live_observer && line("The last live observer is lost")}
      </List>
    </Card>
  );
}
