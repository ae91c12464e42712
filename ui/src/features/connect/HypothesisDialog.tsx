import { useState } from "react";
import { useAction, useCall } from "@/backend";
import { Button, Dialog, ErrorNotice, FormDialog, Notice } from "@/components";
import type { OpenedPrediction } from "@/generated/api";
import { toDraft, toHypothesis } from "./draft";
import { PredictionForm } from "./PredictionForm";

const TITLE = "Your prediction";

interface Props {
  path: string;
  onClose: () => void;
}

/** Edits the hypothesis in a drill file, and keeps the file's comments. */
export function HypothesisDialog({ path, onClose }: Props) {
  const file = useCall("open_prediction", { path }, { every: 1000 });
  if (file.data && file.isFetchedAfterMount) {
    return <Editor path={path} latest={file.data} unreadable={file.error} onClose={onClose} />;
  }
  return (
    file.error && (
      <Dialog title={TITLE} onClose={onClose}>
        <ErrorNotice error={file.error} />
      </Dialog>
    )
  );
}

function Editor({
  path,
  latest,
  unreadable,
  onClose,
}: Props & { latest: OpenedPrediction; unreadable: Error | null }) {
  const [revision, setRevision] = useState(latest.revision);
  const [draft, setDraft] = useState(() => toDraft(latest.hypothesis));
  const save = useAction("save_prediction", onClose);
  const catchUp = (keepMine: boolean) => {
    if (!keepMine) setDraft(toDraft(latest.hypothesis));
    setRevision(latest.revision);
    save.reset();
  };
  return (
    <FormDialog
      title={TITLE}
      wide
      submit="Save"
      action={save}
      onClose={onClose}
      onSubmit={() => save.mutate({ path, revision, hypothesis: toHypothesis(draft) })}
    >
      <ErrorNotice error={unreadable} />
      {latest.revision !== revision && !save.isPending && (
        <Notice
          tone="warn"
          title="The drill file was edited elsewhere"
          action={
            <>
              <Button size="small" onClick={() => catchUp(false)}>
                Load its prediction
              </Button>
              <Button size="small" onClick={() => catchUp(true)}>
                Keep mine
              </Button>
            </>
          }
        >
          Either way, its other changes stay.
        </Notice>
      )}
      <PredictionForm path={path} tools={latest.tools} draft={draft} onChange={setDraft} />
    </FormDialog>
  );
}
