import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { showInFolder, useAction } from "@/backend";
import { Button, ErrorNotice, FormDialog, TextArea } from "@/components";
import type { OpenedDrill } from "@/generated/api";
import { paths } from "@/paths";
import { useName } from "../findings/useName";
import { RecordDialog } from "./RecordDialog";

/** What can be done with a drill as a whole. */
export function DrillActions({ path, opened }: { path: string; opened: OpenedDrill }) {
  const navigate = useNavigate();
  const [archiving, setArchiving] = useState(false);
  const [recording, setRecording] = useState(false);
  const copy = useAction("copy_drill", (path) => void navigate(paths.editDrill(path)));
  return (
    <>
      <ErrorNotice error={copy.error} />
      <ShowInFolder path={path} />
      <Button busy={copy.isPending} onClick={() => copy.mutate({ path })}>
        Make a copy
      </Button>
      {!opened.practice && <Button onClick={() => setRecording(true)}>Record stand-ins…</Button>}
      {recording && <RecordDialog path={path} onClose={() => setRecording(false)} />}
      {!opened.practice && <Button onClick={() => setArchiving(true)}>Archive…</Button>}
      {archiving && (
        <ArchiveDialog
          drill={opened}
          onClose={() => setArchiving(false)}
          onArchived={() => void navigate(paths.drills)}
        />
      )}
    </>
  );
}

export function ShowInFolder({ path }: { path: string }) {
  const show = useMutation({ mutationFn: showInFolder });
  return (
    <>
      <ErrorNotice error={show.error} />
      <Button onClick={() => show.mutate(path)}>Show in folder</Button>
    </>
  );
}

interface ArchiveProps {
  drill: { id: string; title: string };
  onClose: () => void;
  onArchived?: () => void;
}

export function ArchiveDialog({ drill, onClose, onArchived = onClose }: ArchiveProps) {
  const [reason, setReason] = useState("");
  const [by] = useName();
  const archive = useAction("archive_drill", onArchived);
  return (
    <FormDialog
      title={`Archive ${drill.title}`}
      submit="Archive"
      action={archive}
      onSubmit={() => archive.mutate({ drill: drill.id, reason, by })}
      onClose={onClose}
    >
      <p className="muted">
        It leaves the cadence and the calendar until it is run again. Its file stays, and its
        findings still count.
      </p>
      <TextArea label="Reason" required value={reason} onChange={setReason} />
    </FormDialog>
  );
}
