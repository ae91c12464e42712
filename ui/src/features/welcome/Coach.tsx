import type { ReactNode } from "react";
import { MISTAKES } from "./mistakes";
import styles from "./Welcome.module.css";

/** Whether the coach tells this practice drill's story. Each fresh start numbers its id. */
export const isGuided = (drill: string) => /^refund-reply-lost(-\d+)?$/.test(drill);
const STEPS = 6;

interface CoachProps {
  /** Its place in the guided practice, if this is the guided drill. */
  step?: number | false;
  title: string;
  /** The mistake that this step prevents. */
  mistake?: keyof typeof MISTAKES;
  action?: ReactNode;
  children: ReactNode;
}

export function Coach({ step, title, mistake, action, children }: CoachProps) {
  return (
    <aside className={styles.coach} aria-label="Practice guide">
      <div aria-live="polite">
        <p className={styles.heading}>
          {step && (
            <span className={styles.step}>
              Practice {step} of {STEPS}
            </span>
          )}
          <strong>{title}</strong>
          {mistake && (
            <span className="muted small">
              Avoids the mistake “{MISTAKES[mistake].name.toLowerCase()}”
            </span>
          )}
        </p>
        <p>{children}</p>
      </div>
      {action}
    </aside>
  );
}
