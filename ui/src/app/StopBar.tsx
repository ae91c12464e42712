import { CircleDot, Hand } from "lucide-react";
import { Link } from "react-router";
import { usePulse } from "@/backend";
import type { LiveRun, Pulse } from "@/generated/api";
import { paths } from "@/paths";
import { Alarm, useAlarm } from "./Alarm";
import { HoldButton } from "./HoldButton";
import styles from "./StopBar.module.css";
import { StopButton, useLastStop } from "./StopButton";

/** What is running, and the stop, in the same place on every screen. */
export function StopBar() {
  const { data: pulse, error } = usePulse();
  const stop = useLastStop();
  const live = pulse?.live ?? [];
  const state = live.some((run) => run.tier === "production")
    ? "production"
    : live.length
      ? "live"
      : "idle";
  const alarm = useAlarm();
  return (
    <section className={styles.area} aria-label="The stop">
      <div className={styles.bar} data-state={state}>
        <p className={styles.status} role="status">
          {stop?.status === "pending"
            ? "Stopping… not confirmed yet"
            : error
              ? error.message
              : pulse && <Status pulse={pulse} sure={!alarm} />}
        </p>
        {pulse && <HoldButton held={Boolean(pulse.hold)} />}
        <StopButton />
      </div>
      {alarm && <Alarm {...alarm} />}
    </section>
  );
}

function Status({ pulse: { live, hold }, sure }: { pulse: Pulse; sure: boolean }) {
  if (live.length > 0) return live.map((run) => <Live key={run.run} run={run} />);
  if (!hold)
    return (
      <span className="muted">
        {sure ? "Nothing is running" : "Something may still be running"}
      </span>
    );
  return (
    <span className={styles.hold}>
      <Hand />
      <span>
        <strong>Runs are frozen.</strong> No run can start.
        {hold.reason && ` Reason: ${hold.reason}`}
      </span>
    </span>
  );
}

function Live({ run }: { run: LiveRun }) {
  const doing = run.abort_test ? "Stop test" : run.recorded ? "Live" : "Starting";
  return (
    <span className={styles.live}>
      <CircleDot />
      <strong>{run.tier === "production" ? `${doing} in PRODUCTION` : doing}</strong>
      {run.recorded ? <Link to={paths.live(run.run)}>{run.title}</Link> : <span>{run.title}</span>}
    </span>
  );
}
