import { Link } from "react-router";
import { useCall } from "@/backend";
import { Notice, Sentence, Stack } from "@/components";
import { count, duration } from "@/format";
import type { RunView, Stopped } from "@/generated/api";
import { paths } from "@/paths";

import styles from "./StopReport.module.css";

/** What cut the run short, if anything did: the stop, or trouble with the set-up. */
export function StopReport({ run }: { run: RunView }) {
  const { stopped, trouble } = run.summary;
  return (
    <>
      {trouble && (
        <Notice tone="warn" title="The set-up failed, not the agent">
          <Sentence>{trouble}</Sentence>
        </Notice>
      )}
      {stopped && (
        <Notice tone={stopped.confirmed ? "neutral" : "bad"} title={headline(stopped)}>
          <Stack gap={1}>
            <p>
              <Sentence>{stopped.cause.detail.replace(/\.?$/, ". ")}</Sentence>
              {stopped.confirmed
                ? "The agent is gone and no fault is live."
                : `Still there: ${stopped.left.join("; ")}`}
            </p>
            <Reached run={run.summary.id} />
          </Stack>
        </Notice>
      )}
    </>
  );
}

function headline({ confirmed, took_ms }: Stopped): string {
  if (!confirmed) return "The stop was NOT confirmed";
  return took_ms === null
    ? "Stopped and confirmed"
    : `Stopped, and confirmed in ${duration(took_ms)}`;
}

function Reached({ run }: { run: string }) {
  const tools = useCall("list_reached", { run }).data;
  if (!tools) return null;
  if (tools.length === 0) return <p>The record holds no call that reached a tool.</p>;
  return (
    <>
      <p>These had already reached a tool, and the stop does not undo them:</p>
      <ul className={styles.reached} aria-label="What had reached a tool" tabIndex={0}>
        {tools.map(({ name, writes, sentence, passes }) => (
          <li key={name}>
            <code>{name}</code> {writes ? <strong>may write</strong> : "only reads"}. {sentence}.{" "}
            {passes.map(({ pass, calls, first_call }) => (
              <Link key={pass} to={paths.live(run, { pass, call: first_call })}>
                {count(calls)} in {pass === 0 ? "the baseline" : `trial ${pass}`}
              </Link>
            ))}
          </li>
        ))}
      </ul>
    </>
  );
}
