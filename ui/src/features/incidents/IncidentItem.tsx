import { useState } from "react";
import { Link } from "react-router";
import { useAction } from "@/backend";
import { Badge, Button, FormDialog, Notice, Row, Sentence, Stack, TextArea } from "@/components";
import { dateTime } from "@/format";
import type { FailingDrill, Incident } from "@/generated/api";
import { paths } from "@/paths";
import { DraftForm } from "./DraftForm";

const REHEARSALS = {
  passed: ["bad", "Its drill had held"],
  failed: ["warn", "Known failure"],
  never_drilled: ["neutral", "Never drilled before"],
} as const;

export function IncidentItem({ incident, onEdit }: { incident: Incident; onEdit: () => void }) {
  const { id, report, rehearsal, sentence, run, held_since, failing } = incident;
  const [withdrawing, setWithdrawing] = useState(false);
  const [tone, words] = REHEARSALS[rehearsal];
  const fault = [report.fault, "on", report.target, report.moment].filter(Boolean).join(" ");
  return (
    <li>
      <Stack gap={1}>
        <Row justify="space-between">
          <Row>
            <h2>{report.title}</h2>
            <Badge tone={tone}>{words}</Badge>
          </Row>
          <Row>
            <Button size="small" variant="quiet" onClick={onEdit}>
              Edit…
            </Button>
            <Button size="small" variant="quiet" onClick={() => setWithdrawing(true)}>
              Withdraw…
            </Button>
          </Row>
        </Row>
        <p className="muted small" style={{ overflowWrap: "anywhere" }}>
          {[id, dateTime(report.occurred), fault, report.agent, report.link]
            .filter(Boolean)
            .join(" · ")}
        </p>
        <p>
          {sentence} {run && <Link to={paths.debrief(run)}>See that run</Link>}{" "}
          {held_since && <Link to={paths.debrief(held_since)}>It has held since</Link>}
        </p>
        {failing.map((drill) => (
          <Failing key={drill.drill} failing={drill} />
        ))}
        {rehearsal !== "failed" && failing.length === 0 && (
          // A corrected report starts the form, and its refusal, afresh.
          <DraftForm key={JSON.stringify(report)} incident={incident} />
        )}
      </Stack>
      {withdrawing && <WithdrawDialog incident={id} onClose={() => setWithdrawing(false)} />}
    </li>
  );
}

function Failing({ failing: { drill, title, run, findings } }: { failing: FailingDrill }) {
  return (
    <Notice tone="bad" title="Failing">
      <p>
        The drill <Link to={paths.runs({ drill })}>{title}</Link> broke in{" "}
        <Link to={paths.debrief(run)}>its latest run</Link>.
      </p>
      {findings.map(([id, title]) => (
        <p key={id}>
          <Link to={paths.finding(id)}>
            <Sentence>{title}</Sentence>
          </Link>
        </p>
      ))}
    </Notice>
  );
}

function WithdrawDialog({ incident, onClose }: { incident: string; onClose: () => void }) {
  const [reason, setReason] = useState("");
  const withdraw = useAction("withdraw_incident", onClose);
  return (
    <FormDialog
      title={`Withdraw ${incident}`}
      submit="Withdraw"
      action={withdraw}
      onSubmit={() => withdraw.mutate({ incident, reason })}
      onClose={onClose}
    >
      <p className="muted">
        For one that was logged by mistake. It leaves the figures, and stays in the record.
      </p>
      <TextArea label="Reason" required value={reason} onChange={setReason} />
    </FormDialog>
  );
}
