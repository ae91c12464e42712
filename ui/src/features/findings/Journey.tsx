import { Check } from "lucide-react";
import { date, plural } from "@/format";
import type { Finding } from "@/generated/api";
import styles from "./Journey.module.css";

/** One mark for each clean trial that a fix needs. */
export function TrialMarks({ finding: { progress } }: { finding: Finding }) {
  const done = Math.min(progress.clean, progress.needed);
  const words = `${done} of ${plural(progress.needed, "clean trial")}`;
  return (
    <span className={styles.marks} role="img" aria-label={words} title={words}>
      {Array.from({ length: progress.needed }, (_, index) => (
        <span key={index} data-done={index < done} />
      ))}
    </span>
  );
}

/** The way from the failure to a verified fix, and how far along it the finding is. */
export function Journey({ finding }: { finding: Finding }) {
  const { state, progress, fix, verified, regressed, opened } = finding;
  const rate = `Failed ${progress.failures} of ${plural(progress.trials, "trial")}`;
  const steps = [
    {
      name: regressed ? "Regressed" : "Found",
      done: true,
      detail: `${progress.failures ? rate : "Noted by an observer"} · ${date(regressed ?? opened)}`,
    },
    { name: "Fix recorded", done: fix !== null, detail: fix ? date(fix.at) : "Not yet" },
    {
      name: "Re-drilled",
      done: verified !== null,
      detail: (
        <>
          <TrialMarks finding={finding} />
          {verified
            ? plural(progress.clean, "clean trial")
            : `${plural(progress.remaining, "clean trial")} to go`}
        </>
      ),
    },
    {
      name: "Verified",
      done: verified !== null,
      detail: verified ? date(verified) : "Only a re-drill can do this",
    },
  ];
  const current = { open: 1, fixed: 2 }[state as string];
  return (
    <ol className={styles.journey} aria-label="From failure to verified fix">
      {steps.map(({ name, done, detail }, index) => (
        <li key={name} data-done={done} aria-current={index === current ? "step" : undefined}>
          <span className={styles.dot}>
            {done ? <Check role="img" aria-label="Done" /> : index + 1}
          </span>
          <strong>{name}</strong>
          <span className={`${styles.detail} muted small`}>{detail}</span>
        </li>
      ))}
    </ol>
  );
}
