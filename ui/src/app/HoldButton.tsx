import { useState } from "react";
import { useAction } from "@/backend";
import { Button, FormDialog, TextField } from "@/components";

/** The hold refuses every new run, in any process, until someone releases it. */
export function HoldButton({ held }: { held: boolean }) {
  const [asking, setAsking] = useState(false);
  const [reason, setReason] = useState("");
  const close = () => setAsking(false);
  const place = useAction("place_hold", close);
  const release = useAction("release_hold", close);
  return (
    <>
      <Button variant="quiet" onClick={() => setAsking(true)}>
        {held ? "Lift the freeze…" : "Freeze all runs…"}
      </Button>
      {asking && held && (
        <FormDialog
          title="Lift the freeze?"
          submit="Lift the freeze"
          action={release}
          onSubmit={() => release.mutate(null)}
          onClose={close}
        >
          <p>Runs can start again. Each still has to pass its checklist.</p>
        </FormDialog>
      )}
      {asking && !held && (
        <FormDialog
          title="Freeze all runs"
          submit="Stop and freeze"
          action={place}
          onSubmit={() => place.mutate({ reason: reason.trim() || undefined })}
          onClose={close}
        >
          <p>
            This stops whatever is running. No run can then start, here or on the command line,
            until someone lifts the freeze.
          </p>
          <TextField
            label="Reason (optional)"
            placeholder="A real incident is going on"
            value={reason}
            onChange={setReason}
          />
        </FormDialog>
      )}
    </>
  );
}
