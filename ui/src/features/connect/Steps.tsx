import { ChevronRight } from "lucide-react";
import styles from "../run/Stages.module.css";

const STEPS = ["Describe the agent", "See what it calls", "Predict"];

export function Steps({ at }: { at: 0 | 1 | 2 }) {
  return (
    <ol className={styles.stages} aria-label="Steps">
      {STEPS.map((step, index) => (
        <li key={step} aria-current={index === at ? "step" : undefined}>
          {index > 0 && <ChevronRight />}
          {step}
        </li>
      ))}
    </ol>
  );
}
