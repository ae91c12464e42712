import { Link, useNavigate } from "react-router";
import { useAction } from "@/backend";
import { Badge, Button, LinkButton, List, Notice, Row, Sentence, VerdictBadge } from "@/components";
import { ago } from "@/format";
import type { DrillView, LastRun, ListedDrill } from "@/generated/api";
import { paths } from "@/paths";
import { TierBadge } from "../run/Tier";
import { ShowInFolder } from "./DrillActions";
import styles from "./DrillRows.module.css";
import { CannotStart } from "./Secrets";

export function DrillRows({ drills }: { drills: ListedDrill[] }) {
  return (
    <List>
      {drills.map((drill) => (
        <li key={drill.path}>
          {drill.view ? <Sound {...drill} view={drill.view} /> : <Broken {...drill} />}
        </li>
      ))}
    </List>
  );
}

function Sound({ path, view, last_run }: ListedDrill & { view: DrillView }) {
  const navigate = useNavigate();
  const baseline = useAction("run_baseline", (run) => void navigate(paths.live(run)));
  const { agent, owner, cadence, environment, about } = view.drill;
  return (
    <div className={styles.drill}>
      <div className={styles.words}>
        <Row>
          <h3>{view.title}</h3>
          {environment.tier === "production" && <TierBadge tier="production" practice={false} />}
          {view.predictions.length === 0 && <Badge tone="warn">No prediction yet</Badge>}
          <span className="muted small">
            {[agent.name, owner, cadence].filter(Boolean).join(" · ")}
          </span>
        </Row>
        <p className="muted">
          <Sentence>
            {view.faults.map((fault) => fault.replace(/\.?$/, ".")).join(" ") ||
              "It has no faults yet."}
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
        {baseline.error && (
          <CannotStart path={path} error={baseline.error} onGiven={baseline.reset} />
        )}
      </div>
      {last_run && <Last {...last_run} />}
      <LinkButton variant="quiet" aria-label={`Edit: ${view.title}`} to={paths.editDrill(path)}>
        Edit
      </LinkButton>
      <Button
        variant="quiet"
        aria-label={`Baseline only: ${view.title}`}
        busy={baseline.isPending}
        onClick={() => baseline.mutate({ path })}
      >
        Baseline only
      </Button>
      {view.faults.length === 0 && environment.tier === "staging" && (
        <LinkButton
          variant="quiet"
          aria-label={`Sweep: ${view.title}`}
          to={paths.checklist({ path, sweep: "whole" })}
        >
          Sweep
        </LinkButton>
      )}
      <LinkButton aria-label={`Begin checklist: ${view.title}`} to={paths.checklist({ path })}>
        Begin checklist
      </LinkButton>
    </div>
  );
}

function Last({ run, started, verdict }: LastRun) {
  return (
    <span className={styles.last}>
      {verdict ? <VerdictBadge verdict={verdict} /> : <Badge>Changed since its last run</Badge>}
      <Link to={paths.debrief(run)}>{ago(started)}</Link>
    </span>
  );
}

function Broken({ path, name, problems }: ListedDrill) {
  return (
    <Notice tone="bad" title={`${name} needs mending`} action={<ShowInFolder path={path} />}>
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
