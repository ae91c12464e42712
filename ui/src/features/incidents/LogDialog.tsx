import { useId, useState } from "react";
import { useAction } from "@/backend";
import { FormDialog, Grid, Select, TextField } from "@/components";
import { label } from "@/format";
import type { FaultKind, IncidentList, Moment } from "@/generated/api";
import { useName } from "../findings/useName";

const MOMENTS = [
  { value: "", label: "Not known" },
  { value: "before-execution", label: "Before the tool ran" },
  { value: "after-execution", label: "After the tool ran" },
  { value: "mid-reply", label: "During the reply" },
] as const;

export function LogDialog({ known, onClose }: { known: IncidentList; onClose: () => void }) {
  const [title, setTitle] = useState("");
  const [agent, setAgent] = useState("");
  const [target, setTarget] = useState("");
  const [fault, setFault] = useState<FaultKind>("error");
  const [moment, setMoment] = useState<Moment | "">("");
  const [when, setWhen] = useState("");
  const [link, setLink] = useState("");
  const [by] = useName();
  const suggestions = useId();
  const log = useAction("log_incident", onClose);
  const agents = Object.entries(known.dependencies).filter(([name]) => !agent || name === agent);
  const dependencies = new Set(agents.flatMap(([, names]) => names));
  const isKnown = !target || dependencies.has(target.split(".")[0] ?? "");
  const submit = () => {
    const occurred = when ? new Date(when).toISOString() : undefined;
    log.mutate({ title, agent, target, fault, moment: moment || undefined, occurred, link, by });
  };
  return (
    <FormDialog
      title="Log an incident"
      submit="Log it"
      action={log}
      onSubmit={submit}
      onClose={onClose}
    >
      <TextField label="What happened" required value={title} onChange={setTitle} />
      <Grid min={12}>
        <Select
          label="Agent"
          options={["", ...Object.keys(known.dependencies)].map((it) => ({
            value: it,
            label: it || "Any agent",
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
          options={known.faults.map((it) => ({ value: it, label: label(it) }))}
          value={fault}
          onChange={setFault}
        />
        <Select label="It struck" options={MOMENTS} value={moment} onChange={setMoment} />
        <TextField
          label="When"
          hint="Leave it empty for now."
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
