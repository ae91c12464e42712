import { type ReactNode, useState } from "react";
import { FormDialog, TextField } from "@/components";
import type { DayStep } from "@/generated/api";
import { useStep } from "./useDay";

interface ReasonDialogProps {
  day: string;
  title: string;
  submit: string;
  step: (reason: string) => DayStep;
  onDone?: () => void;
  onClose: () => void;
  children?: ReactNode;
}

/** A step that the record keeps a reason for. */
export function ReasonDialog({ day, step, onDone, children, ...dialog }: ReasonDialogProps) {
  const [reason, setReason] = useState("");
  const action = useStep(day, onDone ?? dialog.onClose);
  return (
    <FormDialog {...dialog} action={action} onSubmit={() => action.take(step(reason))}>
      {children}
      <TextField label="Reason" required value={reason} onChange={setReason} />
    </FormDialog>
  );
}
