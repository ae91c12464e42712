import { Link } from "react-router";
import { useCall } from "@/backend";
import { Notice, Sentence, Stack } from "@/components";
import { duration, plural } from "@/format";
import type { RunView, Stopped } from "@/generated/api";
import { paths } from "@/paths";
import { callName } from "../live/calls";
import { passesOf } from "./passes";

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
            <Forwarded run={run} />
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

function Forwarded({ run }: { run: RunView }) {
  const id = run.summary.id;
  const pass = passesOf(run).at(-1)?.number ?? 0;
  const forwarded = useCall("list_forwarded", { run: id, pass }).data;
  if (!forwarded) return null;
  if (forwarded.calls.length === 0) return <p>No call of the last pass had reached a tool.</p>;
  return (
    <p>
      Already forwarded, and not undone by the stop:{" "}
      {forwarded.calls.map((call, index) => (
        <span key={call.id}>
          {index > 0 && ", "}
          <Link to={paths.live(id, { pass, call: call.id })}>
            <code>{callName(call)}</code>
          </Link>
          {call.did === "unknown" && " (outcome unknown)"}
        </span>
      ))}
      {forwarded.earlier > 0 && `. The timeline has ${plural(forwarded.earlier, "earlier call")}`}.
    </p>
  );
}
