import { useState } from "react";
import { useAction } from "@/backend";
import { Button, ErrorNotice, TextArea } from "@/components";
import { plural } from "@/format";
import type { ChecklistView } from "@/generated/api";
import { HypothesisDialog } from "../connect/HypothesisDialog";
import { StepCard } from "./StepCard";
import styles from "./StepCard.module.css";
import { nextStep, refusalsOf } from "./steps";

export function HypothesisStep({ checklist }: { checklist: ChecklistView }) {
  const [editing, setEditing] = useState(false);
  const { statement, expect } = checklist.hypothesis;
  const passed = refusalsOf(checklist, "hypothesis").length === 0;
  const onlyUnwritten = !statement.trim() && expect.length > 0;
  const next = nextStep(checklist) === "hypothesis" && !onlyUnwritten;
  return (
    <StepCard
      checklist={checklist}
      step="hypothesis"
      summary={
        passed &&
        `It has ${plural(expect.length, "check")}. Once the run starts, it cannot be changed.`
      }
      action={
        <Button variant={next ? "primary" : "plain"} onClick={() => setEditing(true)}>
          {expect.length ? "Edit" : "Write it"}
        </Button>
      }
    >
      {onlyUnwritten && !editing && <Statement checklist={checklist} />}
      {editing && <HypothesisDialog path={checklist.path} onClose={() => setEditing(false)} />}
    </StepCard>
  );
}

function Statement({ checklist }: { checklist: ChecklistView }) {
  const [statement, setStatement] = useState(checklist.hypothesis.statement);
  const save = useAction("set_hypothesis");
  return (
    <>
      <form
        className={styles.entry}
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate({
            checklist: checklist.id,
            digest: checklist.digest,
            hypothesis: { ...checklist.hypothesis, statement },
          });
        }}
      >
        <TextArea
          label="What should the agent do?"
          rows={2}
          required
          placeholder="If payments fails during a refund, the agent…"
          value={statement}
          onChange={setStatement}
        />
        <Button type="submit" variant="primary" busy={save.isPending}>
          Save
        </Button>
      </form>
      <ErrorNotice error={save.error} />
    </>
  );
}
