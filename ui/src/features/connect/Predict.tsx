import { useState } from "react";
import { useAction } from "@/backend";
import {
  Button,
  Card,
  Columns,
  ErrorNotice,
  LinkButton,
  Notice,
  Page,
  Row,
  Sentence,
} from "@/components";
import type { CreatedDrill, Proposals, ProposedDrill } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./Connect.module.css";
import { toDraft, toHypothesis } from "./draft";
import { PredictionForm } from "./PredictionForm";
import { Steps } from "./Steps";

interface Props {
  run: string;
  all: Proposals;
  picked: ProposedDrill;
  onBack: () => void;
}

export function Predict({ run, all, picked: { proposal, fault }, onBack }: Props) {
  const [draft, setDraft] = useState(() => toDraft(proposal.hypothesis));
  const create = useAction("create_drill");
  if (create.data) return <Created created={create.data} />;
  const targets = all.map.dependencies.flatMap((it) => [
    it.name,
    ...it.tools.map((it) => it.target),
  ]);
  return (
    <Page
      above={<Steps at={2} />}
      title={proposal.title}
      lead="Here is a start. Change it until it says what your team expects."
    >
      <Columns
        side={
          <Card title="What will break">
            <p>
              <Sentence>{fault}</Sentence>
            </p>
            <p className="muted">{proposal.why}</p>
          </Card>
        }
      >
        <Card title="Your prediction">
          <form
            className={styles.form}
            onSubmit={(event) => {
              event.preventDefault();
              create.mutate({ run, proposal: proposal.id, hypothesis: toHypothesis(draft) });
            }}
          >
            <PredictionForm
              path={all.path}
              proposed
              tools={[...new Set(targets)]}
              draft={draft}
              onChange={setDraft}
            />
            <ErrorNotice error={create.error} />
            <Row justify="end">
              <Button onClick={onBack}>Pick another</Button>
              <Button type="submit" variant="primary" busy={create.isPending}>
                Write the drill
              </Button>
            </Row>
          </form>
        </Card>
      </Columns>
    </Page>
  );
}

function Created({ created: { path, yaml, to_export } }: { created: CreatedDrill }) {
  return (
    <Page
      title="Your drill is ready"
      lead={
        <>
          It is in <code>{path}</code>. Commit it beside the agent.
        </>
      }
      actions={
        <LinkButton variant="primary" to={paths.checklist({ path })}>
          Begin checklist
        </LinkButton>
      }
    >
      {to_export.length > 0 && (
        <Notice title="The file holds no secret">
          Drillbook remembers what you gave it until it closes. After that, start it with{" "}
          {to_export.join(", ")} in its environment.
        </Notice>
      )}
      <Card>
        <pre className={styles.file}>{yaml}</pre>
      </Card>
    </Page>
  );
}
