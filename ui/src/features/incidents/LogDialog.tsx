import { useId, useState } from "react";
import { useAction } from "@/backend";
import { FormDialog, Grid, Select, TextField } from "@/components";
import { dateTime, label } from "@/format";
import type { FaultKind, Incident, IncidentList, Moment } from "@/generated/api";
import { useName } from "../findings/useName";

const MOMENTS = [
  { value: "", label: "Not known" },
  { value: "before-execution", label: "Before the tool ran" },
  { value: "after-execution", label: "After the tool ran" },
  { value: "mid-reply", label: "During the reply" },
] as const;

interface LogProps {
  known: IncidentList;
  /** The incident to correct, in place of a new one. */
  editing?: Incident;
  onClose: () => void;
}

export function LogDialog({ known, editing, onClose }: LogProps) {
  const was = editing?.report;
  const [title, setTitle] = useState(was?.title ?? "");
  const [agent, setAgent] = useState(was?.agent ?? "");
  const [target, setTarget] = useState(was?.target ?? "");
  const [fault, setFault] = useState<FaultKind>(was?.fault ?? "error");
  const [moment, setMoment] = useState<Moment | "">(was?.moment ?? "");
  const [when, setWhen] = useState("");
  const [link, setLink] = useState(was?.link ?? "");
  const [by] = useName();
  const suggestions = useId();
  const log = useAction("log_incident", onClose);
  const edit = useAction("edit_incident", onClose);
  const agents = Object.entries(known.dependencies).filter(([name]) => !agent || name === agent);
  const dependencies = new Set(agents.flatMap(([, names]) => names));
  const isKnown = !target || dependencies.has(target.split(".")[0] ?? "");
  const submit = () => {
    const occurred = when ? new Date(when).toISOString() : undefined;
    const report = { title, agent, target, fault, moment: moment || undefined, occurred, link, by };
    if (editing) edit.mutate({ incident: editing.id, report });
    else log.mutate(report);
  };
  return (
    <FormDialog
      title={editing ? `Edit ${editing.id}` : "Log an incident"}
      submit={editing ? "Save" : "Log it"}
      action={editing ? edit : log}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextField label="What happened" required value={title} onChange={setTitle} />
      <Grid min={12}>
        <Select
          label="Agent"
          options={[...new Set(["", ...Object.keys(known.dependencies), agent])].map((name) => ({
            value: name,
            label: name || "Any agent",
          }))}
          value={agent}
          onChange={setAgent}
        />
        <TextField
          label="Dependency"
          hint={
            isKnown ? "Or one tool, as in payments.issue_refund" : "No drill has this dependency."
          }
          required
          list={suggestions}
          value={target}
          onChange={setTarget}
        />
        <Select
          label="Kind of fault"
          options={known.faults.map((fault) => ({ value: fault, label: label(fault) }))}
          value={fault}
          onChange={setFault}
        />
        <Select label="It struck" options={MOMENTS} value={moment} onChange={setMoment} />
        <TextField
          label="When"
          hint={
            was ? `Leave it empty to keep ${dateTime(was.occurred)}.` : "Leave it empty for now."
          }
          type="datetime-local"
          value={when}
          onChange={setWhen}
        />
        <TextField label="Report or ticket" value={link} onChange={setLink} />
      </Grid>
      <datalist id={suggestions}>
        {[...dependencies].map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </FormDialog>
  );
}
