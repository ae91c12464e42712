import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { stopControls, useAction, usePulse } from "@/backend";
import { Button, Dialog, ErrorNotice, Notice, Row } from "@/components";
import { ago, duration, together } from "@/format";
import type { ChecklistView } from "@/generated/api";
import { StepCard } from "./StepCard";
import { nextStep, refusalsOf } from "./steps";

export function AbortStep({ checklist }: { checklist: ChecklistView }) {
  const test = useAction("test_abort");
  const phase = checklist.abort_phase;
  const result = checklist.report.abort_test;
  const blocked = refusalsOf(checklist, "staging").length > 0;
  const [warning, setWarning] = useState(false);
  const live = usePulse().data?.live ?? [];
  // While its own test is going, that is one of them.
  const others = live.filter((run) => !(phase && run.abort_test));
  const atRisk = together(others.map((run) => `“${run.title}”`));
  const start = () => {
    setWarning(false);
    test.mutate({ checklist: checklist.id, by_hand: true });
  };
  return (
    <StepCard
      checklist={checklist}
      step="abort_test"
      failed={Boolean(result?.failure)}
      summary={
        blocked
          ? "It starts the real agent, so the staging check must pass first."
          : summarise(checklist)
      }
      action={
        !blocked && (
          <Button
            variant={nextStep(checklist) === "abort_test" ? "primary" : "plain"}
            busy={test.isPending || phase !== null}
            onClick={() => (atRisk ? setWarning(true) : start())}
          >
            {result ? "Test again" : "Run stop test"}
          </Button>
        )
      }
    >
      {phase?.phase === "holding" && (
        <Notice tone="warn" title="Pull the stop now">
          Press <strong>Stop everything</strong>, at the top of the window.
          {atRisk && ` That stops ${atRisk} too.`}
        </Notice>
      )}
      {!result?.failure && <ErrorNotice error={test.error} />}
      <OtherStops />
      {warning && (
        <Dialog title="This test would stop another run" onClose={() => setWarning(false)}>
          <p>
            {atRisk
              ? `${atRisk} is running now. The test ends with the real stop, which stops everything.`
              : "The other run has ended, so the test will stop nothing else."}
          </p>
          <Row justify="end">
            <Button onClick={() => setWarning(false)}>Wait</Button>
            <Button variant={atRisk ? "danger" : "primary"} onClick={start}>
              {atRisk ? "Test anyway" : "Run stop test"}
            </Button>
          </Row>
        </Dialog>
      )}
    </StepCard>
  );
}

function summarise(checklist: ChecklistView) {
  const {
    abort_phase: phase,
    report: { abort_test: result },
  } = checklist;
  if (phase?.phase === "holding")
    return (
      <>
        The agent is alive, and its call to <code>{phase.call}</code> is paused.
      </>
    );
  if (phase) return "The agent has started. Waiting for its first call…";
  if (!result)
    return "Starts the real agent, pauses its first call, and waits for you to stop it. Nothing reaches a tool.";
  if (refusalsOf(checklist, "abort_test").length > 0) return null;
  return `The agent and the fault were gone ${duration(result.took_ms ?? 0)} after the stop. Tested ${ago(result.at)}.`;
}

function OtherStops() {
  const controls = useQuery({ queryKey: ["stop_controls"], queryFn: stopControls }).data;
  if (!controls) return null;
  const { shortcut, tray } = controls;
  const lacking = [!shortcut && "no global shortcut", !tray && "no tray icon"]
    .filter(Boolean)
    .join(" and ");
  return (
    <p className="muted small">
      Also stops:{" "}
      {shortcut && (
        <>
          <kbd>{shortcut}</kbd> in any app,{" "}
        </>
      )}
      {tray && "the tray's menu, "}closing this window, or <code>drillbook abort</code>.
      {lacking && ` There is ${lacking} here.`}
    </p>
  );
}
