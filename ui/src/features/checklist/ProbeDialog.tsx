import { useState } from "react";
import { useAction } from "@/backend";
import { FormDialog, TextField } from "@/components";
import type { Probe } from "@/generated/api";
import { show } from "../connect/draft";

interface Props {
  path: string;
  dependency: string;
  probe?: Probe;
  onClose: () => void;
  onSaved: () => void;
}

/** Writes into the drill the question that proves a dependency to be staging. */
export function ProbeDialog({ path, dependency, probe, onClose, onSaved }: Props) {
  const [url, setUrl] = useState(probe?.url ?? "");
  const [command, setCommand] = useState(show("command", probe?.command));
  const save = useAction("set_staging_probe", () => {
    onClose();
    onSaved();
  });
  return (
    <FormDialog
      title={`Prove that ${dependency} is staging`}
      submit="Save and check"
      action={save}
      onSubmit={() => save.mutate({ path, dependency, url, command })}
      onClose={onClose}
    >
      <p className="muted">
        Drillbook asks this before every run. The answer must have the word “staging” in it, and
        must not mention production. Leave both empty to ask nothing.
      </p>
      <TextField
        label="An address to fetch"
        placeholder="/health"
        hint={`A whole address, or a path on ${dependency}.`}
        value={url}
        onChange={setUrl}
      />
      <TextField
        label="Or a command to run"
        placeholder="kubectl config current-context"
        value={command}
        onChange={setCommand}
      />
    </FormDialog>
  );
}
