import { Link, useNavigate } from "react-router";
import { useAction, useCall } from "@/backend";
import {
  Badge,
  Button,
  ErrorNotice,
  LinkButton,
  List,
  Notice,
  Row,
  Sentence,
  VerdictBadge,
} from "@/components";
import { ago } from "@/format";
import type { DrillView, ListedDrill, Problem, RunSummary } from "@/generated/api";
import { paths } from "@/paths";
import { TierBadge } from "../run/Tier";
import styles from "./DrillRows.module.css";

const RECENT_RUNS = 100;

export function DrillRows({ drills }: { drills: ListedDrill[] }) {
  const runs = useCall("list_runs", { limit: RECENT_RUNS }).data ?? [];
  const lastRun = (path: string) =>
    runs.find(({ opened }) => opened.path === path && opened.purpose !== "baseline");
  return (
    <List>
      {drills.map(({ path, name, view, problems }) => (
        <li key={path}>
          {view ? (
            <Sound path={path} view={view} last={lastRun(path)} />
          ) : (
            <Broken name={name} problems={problems} />
          )}
        </li>
      ))}
    </List>
  );
}

function Sound({ path, view, last }: { path: string; view: DrillView; last?: RunSummary }) {
  const navigate = useNavigate();
  const baseline = useAction("run_baseline", (run) => void navigate(paths.live(run)));
  const { agent, owner, cadence, environment, about } = view.drill;
  return (
    <div className={styles.drill}>
      <div className={styles.words}>
        <Row>
          <h3>{view.title}</h3>
          {environment.tier === "production" && <TierBadge tier="production" practice={false} />}
          {view.predictions.length === 0 && <Badge tone="warn">No hypothesis yet</Badge>}
          <span className="muted small">
            {[agent.name, owner, cadence].filter(Boolean).join(" · ")}
          </span>
        </Row>
        <p className="muted">
          <Sentence>
            {view.faults.map((it) => it.replace(/\.?$/, ".")).join(" ") || "It has no faults yet."}
          </Sentence>
        </p>
        {about && (
          <details>
            <summary>What it rehearses</summary>
            <p className={styles.about}>
              <Sentence>{about.trim()}</Sentence>
            </p>
          </details>
        )}
        <ErrorNotice error={baseline.error} />
      </div>
      {last && (
        <span className={styles.last}>
          <VerdictBadge verdict={last.judgement?.verdict} />
          <Link to={paths.debrief(last.id)}>{ago(last.started)}</Link>
        </span>
      )}
      <Button
        variant="quiet"
        aria-label={`Baseline only: ${view.title}`}
        busy={baseline.isPending}
        onClick={() => baseline.mutate({ path })}
      >
        Baseline only
      </Button>
      <LinkButton aria-label={`Begin checklist: ${view.title}`} to={paths.checklist({ path })}>
        Begin checklist
      </LinkButton>
    </div>
  );
}

function Broken({ name, problems }: { name: string; problems: Problem[] }) {
  return (
    <Notice tone="bad" title={`${name} needs mending`}>
      {problems.map(({ file, line, column, message, excerpt }, index) => (
        <div key={index} className={styles.problem}>
          <p>
            {line !== null && `${file.endsWith(name) ? "Line" : `${file}, line`} ${line}: `}
            <Sentence>{message}</Sentence>
          </p>
          {excerpt && (
            <pre>
              {excerpt}
              {column !== null && `\n${"^".padStart(column)}`}
            </pre>
          )}
        </div>
      ))}
    </Notice>
  );
}
