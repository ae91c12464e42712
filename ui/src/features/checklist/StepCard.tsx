import { Check, X } from "lucide-react";
import type { ReactNode } from "react";
import { Sentence } from "@/components";
import type { ChecklistView, Step } from "@/generated/api";
import styles from "./StepCard.module.css";
import { nextStep, refusalsOf, STEPS } from "./steps";
import { useScrollTo } from "./useScrollTo";

const TITLES: Record<Step, string> = {
  staging: "Staging check",
  hypothesis: "Written prediction",
  observers: "Observers",
  abort_test: "Stop test",
};

interface StepCardProps {
  checklist: ChecklistView;
  step: Step;
  /** Where the step stands. Without it, the engine's refusals are shown. */
  summary?: ReactNode;
  /** It was tried and did not pass. */
  failed?: boolean;
  action?: ReactNode;
  children?: ReactNode;
}

export function StepCard({ checklist, step, summary, failed, action, children }: StepCardProps) {
  const refusals = refusalsOf(checklist, step);
  const passed = refusals.length === 0;
  const next = nextStep(checklist) === step;
  const tone = passed ? "good" : failed ? "bad" : next ? "accent" : "neutral";
  const card = useScrollTo(next && (checklist.abort_phase?.phase ?? true));
  return (
    <section
      ref={card}
      className={styles.step}
      data-tone={tone}
      aria-current={next ? "step" : undefined}
    >
      <span
        className={styles.mark}
        role="img"
        aria-label={passed ? "Passed" : failed ? "Failed" : "To do"}
      >
        {passed ? (
          <Check strokeWidth={3} />
        ) : failed ? (
          <X strokeWidth={3} />
        ) : (
          STEPS.indexOf(step) + 1
        )}
      </span>
      <div className={styles.words}>
        <h2>{TITLES[step]}</h2>
        <div className={failed ? styles.failure : "muted"} role="status">
          {summary ||
            refusals.map((refusal) => (
              <p key={refusal}>
                <Sentence>{refusal}</Sentence>
              </p>
            ))}
        </div>
      </div>
      {action}
      <div className={styles.more}>{children}</div>
    </section>
  );
}
