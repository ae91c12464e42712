import { useAction } from "@/backend";
import { Badge, Button, ErrorNotice, Sentence } from "@/components";
import { label } from "@/format";
import type { ChecklistView, StagingEvidence } from "@/generated/api";
import { StepCard } from "./StepCard";
import styles from "./StepCard.module.css";
import { refusalsOf } from "./steps";

const TONES = { verified: "good", declared: "warn", refused: "bad" } as const;

export function StagingStep({ checklist }: { checklist: ChecklistView }) {
  const check = useAction("check_staging");
  const evidence = checklist.report.staging;
  const passed = refusalsOf(checklist, "staging").length === 0;
  // The refusals above already give the reason for each that was refused.
  const allowed = evidence?.filter((it) => it.standing !== "refused") ?? [];
  return (
    <StepCard
      checklist={checklist}
      step="staging"
      failed={!passed && evidence !== null}
      summary={passed && summarise(allowed)}
      action={
        <Button
          variant={passed ? "plain" : "primary"}
          busy={check.isPending}
          onClick={() => check.mutate({ checklist: checklist.id })}
        >
          {evidence ? "Check again" : "Check"}
        </Button>
      }
    >
      <ErrorNotice error={check.error} />
      {allowed.length > 0 && (
        <dl className={styles.evidence}>
          {allowed.map(({ subject, standing, detail }, index) => (
            <div key={index}>
              <dt>
                <code>{subject}</code>
              </dt>
              <dd>
                <Sentence>{detail}</Sentence>
              </dd>
              <dd>
                <Badge tone={TONES[standing]}>{label(standing)}</Badge>
              </dd>
            </div>
          ))}
        </dl>
      )}
    </StepCard>
  );
}

function summarise(evidence: StagingEvidence[]): string {
  const declared = evidence.some((it) => it.standing === "declared");
  return declared
    ? "Nothing was refused. What is only declared rests on the drill's word."
    : "Everything was verified.";
}
