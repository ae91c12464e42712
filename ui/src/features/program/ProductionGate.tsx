import { useState } from "react";
import { useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  ErrorNotice,
  FormDialog,
  Loaded,
  Row,
  Sentence,
  TextArea,
  TextField,
} from "@/components";
import type { ChecklistView } from "@/generated/api";
import { Conditions } from "./Conditions";

/** On the checklist of a production drill: each condition, and the two that are met on the spot. */
export function ProductionGate({ checklist }: { checklist: ChecklistView }) {
  const { path, facilitator, report, game_day } = checklist;
  const [signing, setSigning] = useState<string | null>(null);
  const asked = { path, facilitator: facilitator ?? undefined, observers: report.observers };
  const query = useCall("production_readiness", asked, { keep: true });
  return (
    <Card title="Production must be earned">
      <Loaded query={query}>
        {({ conditions, digest }) => {
          const missing = conditions
            .filter((condition) => condition.lacks)
            .map((condition) => condition.need);
          const unearned = missing.some((need) => need !== "approver" && need !== "observer");
          return (
            <>
              <Conditions conditions={conditions} />
              {missing.includes("approver") && (
                <Row justify="space-between">
                  {game_day ? <span /> : <Facilitator checklist={checklist} />}
                  <Row>
                    <Button
                      locked={unearned && "Meet the other conditions first."}
                      onClick={() => setSigning(digest)}
                    >
                      Sign as the approver
                    </Button>
                  </Row>
                </Row>
              )}
            </>
          );
        }}
      </Loaded>
      {signing && (
        <SignDialog checklist={checklist} digest={signing} onClose={() => setSigning(null)} />
      )}
    </Card>
  );
}

function Facilitator({ checklist }: { checklist: ChecklistView }) {
  const [name, setName] = useState(checklist.facilitator ?? "");
  const set = useAction("set_facilitator");
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        set.mutate({ checklist: checklist.id, name });
      }}
    >
      <Row>
        <TextField
          label="Facilitator"
          hideLabel
          placeholder="Facilitator"
          value={name}
          onChange={setName}
        />
        <Button type="submit" busy={set.isPending}>
          Name the facilitator
        </Button>
        <ErrorNotice error={set.error} />
      </Row>
    </form>
  );
}

interface SignProps {
  checklist: ChecklistView;
  digest: string;
  onClose: () => void;
}

function SignDialog({ checklist: { path, view }, digest, onClose }: SignProps) {
  const [by, setBy] = useState("");
  const [reason, setReason] = useState("");
  const sign = useAction("approve_production", onClose);
  return (
    <FormDialog
      title="Approve one run in production"
      submit="Sign"
      action={sign}
      onSubmit={() => sign.mutate({ path, by, reason, digest })}
      onClose={onClose}
    >
      <p>
        <Sentence>{view.faults.join("; ")}</Sentence>
      </p>
      <p className="muted">
        The signature is for this drill as it now stands, for one run, within 24 hours.
      </p>
      <TextField
        label="Approver's name"
        hint="Someone other than the facilitator."
        required
        value={by}
        onChange={setBy}
      />
      <TextArea label="Reason" value={reason} onChange={setReason} />
    </FormDialog>
  );
}
