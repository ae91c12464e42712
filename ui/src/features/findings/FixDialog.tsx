import { useState } from "react";
import { useAction, useCall } from "@/backend";
import { Checkbox, FormDialog, Sentence, Stack, TextArea, TextField } from "@/components";
import { plural } from "@/format";
import type { Finding } from "@/generated/api";
import { useName } from "./useName";

export function FixDialog({ finding, onClose }: { finding: Finding; onClose: () => void }) {
  const [note, setNote] = useState("");
  const [link, setLink] = useState("");
  const [also, setAlso] = useState<string[]>([]);
  const [by, setBy] = useName();
  const siblings = useCall("get_finding", { finding: finding.id }).data?.siblings ?? [];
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
              onChange={(on) => setAlso(on ? [...also, id] : also.filter((it) => it !== id))}
            />
          ))}
        </Stack>
      )}
    </FormDialog>
  );
}
