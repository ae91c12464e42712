import { useState } from "react";
import { useAction } from "@/backend";
import { Button, ErrorNotice, Row, Sentence } from "@/components";
import { plural } from "@/format";
import type { ChecklistView, StagingEvidence } from "@/generated/api";
import { ProbeDialog } from "./ProbeDialog";
import { StepCard } from "./StepCard";
import styles from "./StepCard.module.css";
import { refusalsOf } from "./steps";

/** What the check looks at beside the dependencies. */
const SUBJECTS: Record<string, string> = { credentials: "Live keys", fence: "Other hosts" };

export function StagingStep({ checklist }: { checklist: ChecklistView }) {
  const check = useAction("check_staging");
  const [proving, setProving] = useState<string>();
  const evidence = checklist.report.staging;
  const { dependencies, environment } = checklist.view.drill;
  const passed = refusalsOf(checklist, "staging").length === 0;
  // The refusals above already give the reason for each that was refused.
  const [proven = [], stated = [], refused = []] = ["verified", "declared", "refused"].map(
    (standing) => evidence?.filter((one) => one.standing === standing),
  );
  const provable = [
    // A stand-in has no server to ask.
    ...stated.filter(({ subject }) => subject in dependencies && !dependencies[subject]?.stand_in),
    ...refused.filter(({ subject }) => subject in environment.probes),
  ];
  const checkAgain = () => check.mutate({ checklist: checklist.id });
  return (
    <StepCard
      checklist={checklist}
      step="staging"
      failed={!passed && evidence !== null}
      summary={passed && summarise(proven.length, stated.length)}
      action={
        <Button variant={passed ? "plain" : "primary"} busy={check.isPending} onClick={checkAgain}>
          {evidence ? "Check again" : "Check"}
        </Button>
      }
    >
      <ErrorNotice error={check.error} />
      <Evidence title="Proven" evidence={proven} />
      <Evidence title="Only stated, not proven" evidence={stated} />
      {provable.length > 0 && !checklist.practice && environment.tier === "staging" && (
        <Row>
          <span className="muted small">
            To prove one, give a question that it answers with “staging”:
          </span>
          {provable.map(({ subject }) => (
            <Button key={subject} size="small" onClick={() => setProving(subject)}>
              Prove {subject}…
            </Button>
          ))}
        </Row>
      )}
      {proving && (
        <ProbeDialog
          path={checklist.path}
          dependency={proving}
          probe={environment.probes[proving]}
          onClose={() => setProving(undefined)}
          onSaved={checkAgain}
        />
      )}
    </StepCard>
  );
}

function Evidence({ title, evidence }: { title: string; evidence: StagingEvidence[] }) {
  if (evidence.length === 0) return null;
  return (
    <>
      <h3 className="small">{title}</h3>
      <dl className={styles.evidence}>
        {evidence.map(({ subject, detail }, index) => (
          <div key={index}>
            <dt>{SUBJECTS[subject] ?? <code>{subject}</code>}</dt>
            <dd>
              <Sentence>{detail}</Sentence>
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}

function summarise(proven: number, stated: number): string {
  if (stated === 0) return "Everything was proven to be staging.";
  return proven === 0
    ? "Nothing here looks like production, but nothing was proven to be staging."
    : `Nothing here looks like production. ${plural(proven, "thing was", "things were")} proven, and ${stated} not.`;
}
