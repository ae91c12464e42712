import { useState } from "react";
import { Link } from "react-router";
import { useAction } from "@/backend";
import { Button, ErrorNotice, Notice, Row, Select, Sentence } from "@/components";
import { together } from "@/format";
import type { FindingView } from "@/generated/api";
import { paths } from "@/paths";
import type { Decision } from "./DecisionDialog";
import { needsWork } from "./words";

/** What stands between a fix and its proof, each with the way past it. */
export function Obstacles({
  view,
  onDecide,
}: {
  view: FindingView;
  onDecide: (decision: Decision) => void;
}) {
  const { finding, redrill, questions } = view;
  if (!needsWork(finding)) return null;
  const approve = (run?: string) => (
    <Button onClick={() => onDecide({ kind: "approve", run })}>Approve the change</Button>
  );
  const changedInFile = redrill.unapproved.length > 0;
  return (
    <>
      {changedInFile && (
        <Notice
          tone="warn"
          title={`The drill's ${together(redrill.unapproved)} changed`}
          action={approve()}
        >
          A re-drill verifies nothing until that is undone, or someone approves it.
          <Changes changes={redrill.expectations} />
        </Notice>
      )}
      {redrill.refusal && !changedInFile && (
        <Notice tone="warn" title="It cannot be re-drilled as things stand">
          <Sentence>{redrill.refusal}</Sentence>
        </Notice>
      )}
      {!changedInFile &&
        finding.unapproved.slice(-1).map(({ run, changes, expectations }) => (
          <Notice
            key={run}
            tone="warn"
            title="A clean run does not count yet"
            action={approve(run)}
          >
            <Link to={paths.debrief(run)}>Run {run}</Link> changed the drill's {together(changes)}.
            <Changes changes={expectations} />
          </Notice>
        ))}
      {questions.map(([run, observers]) => (
        <Question key={run} finding={finding.id} run={run} observers={observers} />
      ))}
    </>
  );
}

function Changes({ changes }: { changes: string[] }) {
  return changes.map((change) => (
    <p key={change}>
      <Sentence>{change}</Sentence>
    </p>
  ));
}

function Question({
  finding,
  run,
  observers,
}: {
  finding: string;
  run: string;
  observers: string[];
}) {
  const [by, setBy] = useState(observers[0] ?? "");
  const answer = useAction("answer_redrill");
  const say = (gone: boolean) => () => answer.mutate({ finding, run, by, gone });
  return (
    <>
      <Notice
        title="Did it happen in the re-drill?"
        action={
          <Row>
            <Select
              label="Observer"
              hideLabel
              options={observers.map((name) => ({ value: name, label: name }))}
              value={by}
              onChange={setBy}
            />
            <Button busy={answer.isPending} onClick={say(false)}>
              Saw it again
            </Button>
            <Button busy={answer.isPending} onClick={say(true)}>
              It is gone
            </Button>
          </Row>
        }
      >
        This came from a note, so only an observer of <Link to={paths.debrief(run)}>run {run}</Link>{" "}
        can say.
      </Notice>
      <ErrorNotice error={answer.error} />
    </>
  );
}
