import { useAction } from "@/backend";
import { Button, Card, Columns, ErrorNotice, Page, Row, Sentence, useKept } from "@/components";
import type { Proposals, ProposedDrill } from "@/generated/api";
import styles from "./Connect.module.css";
import { toDraft, toHypothesis } from "./draft";
import { GuessedReads } from "./GuessedReads";
import { PredictionForm } from "./PredictionForm";
import { Steps } from "./Steps";

interface Props {
  run: string;
  all: Proposals;
  picked: ProposedDrill;
  onWritten: (path: string) => void;
  onBack: () => void;
}

export function Predict({ run, all, picked: { proposal, fault }, onWritten, onBack }: Props) {
  const [draft, setDraft] = useKept(`predict ${run} ${proposal.id}`, toDraft(proposal.hypothesis));
  const [reads, setReads] = useKept<string[]>(`reads ${run}`, []);
  const create = useAction("create_drills", ([drill]) => drill && onWritten(drill.path));
  const targets = all.map.dependencies.flatMap((dependency) => [
    dependency.name,
    ...dependency.tools.map((tool) => tool.target),
  ]);
  return (
    <Page
      above={<Steps at={2} />}
      title={proposal.title}
      lead="Here is a start. Change it until it says what your team expects."
    >
      <Columns
        side={
          <>
            <Card title="The faults">
              <p>
                <Sentence>{fault}</Sentence>
              </p>
              <p className="muted">{proposal.why}</p>
            </Card>
            <GuessedReads map={all.map} confirmed={reads} onChange={setReads} />
          </>
        }
      >
        <Card title="Your prediction">
          <form
            className={styles.form}
            onSubmit={(event) => {
              event.preventDefault();
              create.mutate({
                run,
                picks: [[proposal.id, toHypothesis(draft)]],
                effects: { reads, writes: [] },
              });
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
