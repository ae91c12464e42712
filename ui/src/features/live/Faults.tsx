import { useAction } from "@/backend";
import { Badge, Button, Card, ErrorNotice, List, Row, Sentence, Stack } from "@/components";
import type { RunView } from "@/generated/api";
import type { Pass } from "../run/passes";

export function Faults({ run, pass, going }: { run: RunView; pass: Pass; going: boolean }) {
  const flip = useAction("switch_fault");
  const fired = run.judgement.trials.find((trial) => trial.pass === pass.number)?.fired ?? [];
  const injecting = going && pass.number > 0;
  const { purpose } = run.summary.opened;
  const switchable = injecting && purpose !== "sweep";
  if (purpose === "baseline" || run.faults.length === 0) return null;
  return (
    <Card title="Faults">
      <List>
        {run.faults.map((sentence, fault) => {
          const on = run.switched_on[fault];
          const state = fired.includes(fault)
            ? "Fired"
            : !injecting
              ? "Did not fire"
              : on
                ? "Ready to fire"
                : "Not fired";
          return (
            <li key={fault}>
              <Stack gap={2}>
                <p>
                  <Sentence>{sentence}</Sentence>
                </p>
                <Row justify="space-between">
                  <Row gap={1}>
                    {pass.number === 0 ? (
                      <Badge>Off in the baseline</Badge>
                    ) : (
                      <Badge tone={state === "Fired" ? "warn" : "neutral"}>{state}</Badge>
                    )}
                    {injecting && !on && <Badge>Switched off</Badge>}
                  </Row>
                  {switchable && run.own && (
                    <Button
                      size="small"
                      onClick={() => flip.mutate({ run: run.summary.id, fault, on: !on })}
                    >
                      {on ? "Switch off" : "Switch on"}
                    </Button>
                  )}
                </Row>
              </Stack>
            </li>
          );
        })}
      </List>
      {switchable && !run.own && (
        <p className="muted small">Only the window that started a run can switch its faults.</p>
      )}
      <ErrorNotice error={flip.error} />
    </Card>
  );
}
