import { useState } from "react";
import { useAction, useCall } from "@/backend";
import { Checkbox, FormDialog, Grid, Select, TextField } from "@/components";
import { plural } from "@/format";
import type { Finding, TriageFinding } from "@/generated/api";
import { useName } from "./useName";
import { needsWork, SEVERITIES } from "./words";

export function TriageDialog({ finding, onClose }: { finding: Finding; onClose: () => void }) {
  // Only what is touched is sent, so that a colleague's edit of another field stands.
  const [edits, setEdits] = useState<Partial<TriageFinding>>({});
  const [together, setTogether] = useState(true);
  const others = useCall("get_finding", { finding: finding.id }).data?.same_fault.filter(needsWork);
  const [by] = useName();
  const triage = useAction("triage_finding", onClose);
  const edit = (change: Partial<TriageFinding>) => setEdits({ ...edits, ...change });
  const shown = { ...finding, ...edits };
  return (
    <FormDialog
      title={`Edit ${finding.id}`}
      submit="Save"
      action={triage}
      onSubmit={() => triage.mutate({ ...edits, finding: finding.id, by, whole_problem: together })}
      onClose={onClose}
    >
      <TextField label="Owner" value={shown.owner ?? ""} onChange={(owner) => edit({ owner })} />
      <Grid min={10}>
        <TextField
          label="Due"
          type="date"
          required
          value={shown.due}
          onChange={(due) => edit({ due })}
        />
        <Select
          label="Severity"
          options={SEVERITIES}
          value={shown.severity}
          onChange={(severity) => edit({ severity })}
        />
      </Grid>
      <TextField
        label="Ticket"
        value={shown.ticket ?? ""}
        onChange={(ticket) => edit({ ticket })}
      />
      <TextField label="Title" required value={shown.title} onChange={(title) => edit({ title })} />
      {others && others.length > 0 && (
        <Checkbox
          label={`Assign the ${plural(others.length, "other finding")} of this fault in the same way`}
          checked={together}
          onChange={setTogether}
        />
      )}
    </FormDialog>
  );
}
