import { X } from "lucide-react";
import { createContext, type ReactNode, useContext, useEffect, useId, useRef } from "react";
import { Button } from "./Button";
import styles from "./Dialog.module.css";
import { Row } from "./Layout";
import { ErrorNotice } from "./Notice";

/** A modal dialog makes the page behind it inert, so the frame lends it the stop. */
export const DialogStop = createContext<ReactNode>(null);

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, wide, onClose, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const stop = useContext(DialogStop);
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      className={styles.dialog}
      data-wide={wide}
      aria-labelledby={heading}
      onClose={onClose}
    >
      <div className={styles.head}>
        <h2 id={heading}>{title}</h2>
        <Button variant="quiet" size="small" aria-label="Close" onClick={onClose}>
          <X />
        </Button>
        {stop}
      </div>
      <div className={styles.body}>{children}</div>
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  /** The words on the button that submits. */
  submit: string;
  /** The `useAction` that `onSubmit` starts, for its progress and its error. */
  action: { isPending: boolean; error: Error | null };
  onSubmit: () => void;
}

export function FormDialog({ submit, action, onSubmit, children, ...dialog }: FormDialogProps) {
  return (
    <Dialog {...dialog}>
      <form
        className={styles.form}
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        {children}
        <ErrorNotice error={action.error} />
        <Row justify="end">
          <Button onClick={dialog.onClose}>Cancel</Button>
          <Button type="submit" variant="primary" busy={action.isPending}>
            {submit}
          </Button>
        </Row>
      </form>
    </Dialog>
  );
}
