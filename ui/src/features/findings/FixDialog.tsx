import { useState } from "react";
import { useAction, useCall } from "@/backend";
import { Checkbox, FormDialog, Sentence, Stack, TextArea, TextField } from "@/components";
import { plural } from "@/format";
import type { Finding } from "@/generated/api";
import { useName } from "./useName";

export function FixDialog({ finding, onClose }: { finding: Finding; onClose: () => void }) {
  const [note, setNote] = useState("");
  const [link, setLink] = useState("");
  const [ticked, setTicked] = useState<Record<string, boolean>>({});
  const [by, setBy] = useName();
  const view = useCall("get_finding", { finding: finding.id }).data;
  const siblings = view?.siblings ?? [];
  // One change usually fixes a whole problem, and the re-drill shows whether it did.
  const isSameFault = (id: string) => view?.same_fault.some((other) => other.id === id);
  const also = siblings.map(({ id }) => id).filter((id) => ticked[id] ?? isSameFault(id));
  const record = useAction("record_fix", onClose);
  return (
    <FormDialog
      title={`Record a fix for ${finding.id}`}
      submit="Record the fix"
      action={record}
      onSubmit={() => record.mutate({ finding: finding.id, note, link, by, also })}
      onClose={onClose}
    >
      <TextArea
        label="What was changed"
        hint={`It is verified once ${plural(finding.progress.needed, "trial")} of the same fault have been clean.`}
        required
        value={note}
        onChange={setNote}
      />
      <TextField label="Commit or pull request" value={link} onChange={setLink} />
      <TextField label="Your name" value={by} onChange={setBy} />
      {siblings.length > 0 && (
        <Stack gap={2}>
          <h3>The same change also fixes</h3>
          {siblings.map(({ id, title }) => (
            <Checkbox
              key={id}
              label={<Sentence>{title}</Sentence>}
              checked={also.includes(id)}
              onChange={(on) => setTicked({ ...ticked, [id]: on })}
            />
          ))}
        </Stack>
      )}
    </FormDialog>
  );
}
