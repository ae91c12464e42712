import { useState } from "react";
import { useAction } from "@/backend";
import { Dialog, FormDialog, TextField } from "@/components";
import { plural } from "@/format";

/** Records a stand-in for each real dependency of a drill, from one baseline. */
export function RecordDialog({ path, onClose }: { path: string; onClose: () => void }) {
  const [folder, setFolder] = useState("stand-ins");
  const record = useAction("record_stand_ins");
  if (record.data) {
    return (
      <Dialog title="Recorded stand-ins" onClose={onClose}>
        {record.data.map((file) => (
          <p key={file.dependency}>
            {file.dependency}: {plural(file.entries, "answer")} in <code>{file.path}</code>
            {file.left_out > 0 && `. It lacks ${file.left_out} that were too large or not text.`}
          </p>
        ))}
        <p className="muted">
          {record.data.length === 0
            ? "No real dependency answered, so no file was written."
            : "To play one back, name its file in that dependency's stand_in. Read it before you commit it: Drillbook removes only the secrets that it recognises."}
        </p>
      </Dialog>
    );
  }
  return (
    <FormDialog
      title="Record stand-ins"
      submit="Run a baseline and record it"
      action={record}
      onSubmit={() => record.mutate({ path, folder })}
      onClose={onClose}
    >
      <p className="muted">
        The agent does its task once on the real dependencies, with no fault. What each one answers
        is saved as a stand-in, in place of any earlier one in this folder.
      </p>
      <TextField
        label="Folder, from the drill's own"
        required
        value={folder}
        onChange={setFolder}
      />
    </FormDialog>
  );
}
