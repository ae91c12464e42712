import { useState } from "react";
import { Link } from "react-router";
import { useAction } from "@/backend";
import {
  Badge,
  Button,
  ErrorNotice,
  FormDialog,
  LinkButton,
  Notice,
  Row,
  Sentence,
  Stack,
  TextArea,
} from "@/components";
import { dateTime } from "@/format";
import type { Incident } from "@/generated/api";
import { paths } from "@/paths";

const REHEARSALS = {
  passed: ["bad", "Had passed"],
  failed: ["warn", "Known failure"],
  never_drilled: ["neutral", "Never drilled"],
} as const;

export function IncidentItem({ incident }: { incident: Incident }) {
  const { id, report, rehearsal, sentence, run, held_since } = incident;
  const [withdrawing, setWithdrawing] = useState(false);
  const draft = useAction("draft_incident_drill");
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
            {rehearsal !== "failed" && !draft.data && (
              <Button
                size="small"
                busy={draft.isPending}
                onClick={() => draft.mutate({ incident: id })}
              >
                {rehearsal === "passed" ? "Draft a closer drill" : "Draft the drill"}
              </Button>
            )}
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
        <ErrorNotice error={draft.error} />
        {draft.data && (
          <Notice
            tone="good"
            title={`Drafted as ${draft.data.path}`}
            action={
              <LinkButton to={paths.checklist({ path: draft.data.path })}>
                Write the prediction
              </LinkButton>
            }
          >
            <Sentence>{draft.data.to_do.join(" ")}</Sentence>
          </Notice>
        )}
      </Stack>
      {withdrawing && <WithdrawDialog incident={id} onClose={() => setWithdrawing(false)} />}
    </li>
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
