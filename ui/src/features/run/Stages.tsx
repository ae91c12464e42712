import { ChevronRight } from "lucide-react";
import { Link } from "react-router";
import type { RunView } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./Stages.module.css";

const STAGES = {
  checklist: "Checklist",
  live: "Live run",
  debrief: "Debrief",
  fix: "Fix and re-drill",
};
type Stage = keyof typeof STAGES;

/** Where this screen is on the way from checklist to verified fix. */
export function Stages({ at, run }: { at: Stage; run?: RunView }) {
  const links: Partial<Record<Stage, string>> = run
    ? {
        live: paths.live(run.summary.id),
        debrief: run.live ? undefined : paths.debrief(run.summary.id),
      }
    : {};
  return (
    <nav aria-label="Stages">
      <ol className={styles.stages}>
        {(Object.keys(STAGES) as Stage[]).map((stage, index) => {
          const name = stage === "live" && run?.live === false ? "Replay" : STAGES[stage];
          const link = stage !== at && links[stage];
          return (
            <li key={stage} aria-current={stage === at ? "step" : undefined}>
              {index > 0 && <ChevronRight />}
              {link ? <Link to={link}>{name}</Link> : name}
            </li>
          );
        })}
      </ol>
    </nav>
  );
}
