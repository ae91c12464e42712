import { useState } from "react";
import { call, queries, useChange } from "@/backend";
import { FormDialog, TextArea, TextField } from "@/components";
import { useName } from "./useName";

const WORDS = {
  accept: {
    title: "Accept the risk",
    about: "This is no fix. The finding keeps production locked, and reopens after the last day.",
  },
  retire: {
    title: "Retire the prediction",
    about:
      "For a prediction that was wrong, rather than an agent. This is no fix, and keeps production locked for this drill.",
  },
  reopen: { title: "Reopen the finding", about: "It will need a fix and a re-drill." },
  approve: {
    title: "Approve the change",
    about:
      "A re-drill with another set-up, redaction rule or check may be easier than the failure was. You approve this change alone, for each finding of this fault, and your name and reason stay on them.",
  },
};

/** Something that a person answers for. `run` picks whose set-up is approved. */
export interface Decision {
  kind: keyof typeof WORDS;
  run?: string;
}

interface DecisionProps {
  finding: string;
  decision: Decision;
  onClose: () => void;
}

export function DecisionDialog({ finding, decision: { kind, run }, onClose }: DecisionProps) {
  const [by, setBy] = useName();
  const [reason, setReason] = useState("");
  const [until, setUntil] = useState("");
  const decide = useChange({
    mutationFn: {
      accept: () => call("accept_risk", { finding, by, reason, until }),
      retire: () => call("retire_finding", { finding, by, text: reason }),
      reopen: () => call("reopen_finding", { finding, by, text: reason }),
      approve: () => call("approve_change", { finding, by, reason, run }),
    }[kind],
    onSuccess: () => queries.invalidateQueries().then(onClose),
  });
  const { title, about } = WORDS[kind];
  return (
    <FormDialog
      title={title}
      submit={title}
      action={decide}
      onSubmit={() => decide.mutate()}
      onClose={onClose}
    >
      <p className="muted">{about}</p>
      <TextField label="Your name" required value={by} onChange={setBy} />
      <TextArea label="Reason" required value={reason} onChange={setReason} />
      {kind === "accept" && (
        <TextField label="Last day" type="date" required value={until} onChange={setUntil} />
      )}
    </FormDialog>
  );
}
