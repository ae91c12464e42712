import { Link } from "react-router";
import { Card, LinkButton, List, Row, Sentence, Stack } from "@/components";
import { plural } from "@/format";
import type { HarmView, SweepView } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./Sweep.module.css";

export function Harms({ sweep }: { sweep: SweepView }) {
  if (sweep.harms.length === 0) return null;
  return (
    <Card
      title="Harms"
      actions={
        <span className="muted small">
          {sweep.run.live
            ? "Their findings open when the sweep ends."
            : "Each has a drill that shows it again, and a finding."}
        </span>
      }
    >
      <List>
        {sweep.harms.map((view, index) => (
          <li key={view.harm.drill} className={styles.harm}>
            <Harm sweep={sweep} view={view} isFirst={index === 0} />
          </li>
        ))}
      </List>
    </Card>
  );
}

function Harm({ sweep, view, isFirst }: { sweep: SweepView; view: HarmView; isFirst: boolean }) {
  const { harm, faults, finding } = view;
  const { id, local } = sweep.run.summary;
  return (
    <>
      <Stack gap={1}>
        <h3>{harm.title}</h3>
        {faults.map((fault) => (
          <p key={fault}>
            <Sentence>{fault}</Sentence>
          </p>
        ))}
        <p className="muted small">
          <Sentence>{harm.happened}</Sentence> ·{" "}
          <Link to={paths.sweep(id, { pass: harm.passes[0], call: harm.calls[0] })}>
            in {harm.passes.length} of {plural(harm.trials.length, "trial")}
          </Link>{" "}
          · shown by {plural(harm.sets, "fault set")}
          {!harm.is_minimal && " · not yet tried with fewer faults"}
        </p>
      </Stack>
      <Row>
        {local && harm.saved && !sweep.run.live && (
          <LinkButton
            aria-label={`Run its drill: ${harm.title}`}
            to={paths.checklist({ path: harm.saved.path })}
          >
            Run its drill
          </LinkButton>
        )}
        {finding && (
          <LinkButton
            variant={isFirst ? "primary" : "plain"}
            aria-label={`Open the finding: ${harm.title}`}
            to={paths.finding(finding.id)}
          >
            Open the finding
          </LinkButton>
        )}
      </Row>
    </>
  );
}
