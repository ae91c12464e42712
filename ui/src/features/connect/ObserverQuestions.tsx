import { useState } from "react";
import { useAction } from "@/backend";
import { Button, Card, ErrorNotice, List, Row, Select, Stack, TextField } from "@/components";
import type { RunView } from "@/generated/api";
import styles from "./Connect.module.css";

/** The hypothesis's questions that only an observer can answer. */
export function ObserverQuestions({ run }: { run: RunView }) {
  const { drill, local, checklist } = run.summary;
  const [by, setBy] = useState(checklist?.observers[0]?.name ?? "");
  const questions = (drill?.hypothesis?.expect ?? []).flatMap((expectation, index) =>
    "observer" in expectation ? { index, text: expectation.observer.question } : [],
  );
  if (questions.length === 0 || !local || run.judgement.trials.length === 0) return null;
  return (
    <Card
      title="Questions for the observers"
      actions={<span className="muted small">The run cannot hold until each is answered.</span>}
    >
      <List>
        {questions.map((question) => (
          <Question key={question.index} run={run} by={by} {...question} />
        ))}
      </List>
      <TextField label="Who answers" value={by} onChange={setBy} />
    </Card>
  );
}

function Question({
  run,
  by,
  index,
  text,
}: {
  run: RunView;
  by: string;
  index: number;
  text: string;
}) {
  const [trial, setTrial] = useState("");
  const answer = useAction("answer_question");
  const { trials } = run.judgement;
  const open = trials.filter((trial) => trial.checks[index]?.outcome === "waiting").length;
  const options = [
    { value: "", label: "Every trial" },
    ...trials.map(({ pass }) => ({ value: String(pass), label: `Trial ${pass}` })),
  ];
  const say = (yes: boolean) =>
    answer.mutate({
      run: run.summary.id,
      expectation: index,
      pass: trial ? Number(trial) : null,
      yes,
      by,
    });
  return (
    <li>
      <div role="group" aria-label={text} className={styles.rowHead}>
        <Stack gap={1}>
          <h3>{text}</h3>
          <span className="muted small" aria-live="polite">
            {open
              ? `Unanswered in ${open} of ${trials.length}.`
              : "Answered. A new answer is recorded beside the old one."}
          </span>
        </Stack>
        <Row>
          {trials.length > 1 && (
            <Select label="For" hideLabel options={options} value={trial} onChange={setTrial} />
          )}
          <Button busy={answer.isPending} onClick={() => say(true)}>
            Yes
          </Button>
          <Button busy={answer.isPending} onClick={() => say(false)}>
            No
          </Button>
        </Row>
      </div>
      <ErrorNotice error={answer.error} />
    </li>
  );
}
