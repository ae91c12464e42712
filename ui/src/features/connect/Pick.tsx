import { useState } from "react";
import { useCall } from "@/backend";
import {
  Badge,
  Button,
  Card,
  LinkButton,
  List,
  Notice,
  Page,
  Row,
  Sentence,
  Stack,
} from "@/components";
import { plural } from "@/format";
import type { Proposals, Risk } from "@/generated/api";
import { paths } from "@/paths";
import { SweepOffer } from "../sweep/SweepOffer";
import { RefusedHosts } from "../run/RefusedHosts";
import { AgentDrawing } from "./AgentDrawing";
import styles from "./Connect.module.css";
import { Steps } from "./Steps";

const RISKS = {
  high: { tone: "bad", word: "High risk" },
  medium: { tone: "warn", word: "Medium risk" },
  low: { tone: "neutral", word: "Low risk" },
} as const satisfies Record<Risk, unknown>;
const SHOWN_FIRST = 5;

export function Watching({ run }: { run: string }) {
  const page = useCall("list_calls", { run, query: { limit: 12, without_history: true } }).data;
  return (
    <Page
      above={<Steps at={1} />}
      title="The agent is doing its task"
      lead="No fault is injected. Drillbook only watches."
    >
      <Card
        title={page?.total ? `${plural(page.total, "call")} so far` : "Waiting for its first call…"}
      >
        <List>
          {page?.calls.map((call) => (
            <li key={call.id}>
              <code>{[call.dependency, call.tool].filter(Boolean).join(".")}</code>
            </li>
          ))}
        </List>
      </Card>
    </Page>
  );
}

interface Props {
  run: string;
  all: Proposals;
  refused: string[];
  onPick: (proposal: string) => void;
  onBack?: () => void;
}

export function Pick({ run, all, refused, onPick, onBack }: Props) {
  const [shown, setShown] = useState(SHOWN_FIRST);
  const called = all.map.dependencies
    .flatMap((dependency) => dependency.tools)
    .filter((tool) => tool.calls > 0);
  const calls = called.reduce((sum, tool) => sum + tool.calls, 0);
  const writes = called.filter((tool) => tool.writes).length;
  const more = all.proposals.length - shown;
  const outcome =
    refused.length > 0
      ? `but was kept from ${plural(refused.length, "host")}, so it may not have done its task.`
      : `and wrote through ${plural(writes, "tool")}. Pick what to break first.`;
  return (
    <Page
      above={<Steps at={1} />}
      title={all.problem ? "The baseline did not work" : `What ${all.agent} calls`}
      lead={
        all.problem
          ? "A fault would show nothing until the agent works without one."
          : `It made ${plural(calls, "call")}, ${outcome}`
      }
      actions={
        <>
          <LinkButton to={paths.live(run, { pass: 0 })}>See each call</LinkButton>
          {onBack && (
            <Button
              variant={all.problem && refused.length === 0 ? "primary" : "plain"}
              onClick={onBack}
            >
              Change the description
            </Button>
          )}
        </>
      }
    >
      {all.problem && (
        <Notice tone="bad">
          <Sentence>{all.problem}</Sentence>
          {all.errors && <pre>{all.errors}</pre>}
        </Notice>
      )}
      <RefusedHosts
        hosts={refused}
        action={
          onBack && (
            <Button variant="primary" onClick={onBack}>
              Say where they lead
            </Button>
          )
        }
      />
      <Card>
        <AgentDrawing agent={all.agent} answer={all.answer} map={all.map} />
      </Card>
      {all.proposals.length > 0 && (
        <Card title="Drills worth running, riskiest first">
          <List>
            {all.proposals.slice(0, shown).map(({ proposal }, index) => (
              <li key={proposal.id} className={styles.rowHead}>
                <Stack gap={1}>
                  <Row>
                    <h3>{proposal.title}</h3>
                    <Badge tone={RISKS[proposal.risk].tone}>{RISKS[proposal.risk].word}</Badge>
                  </Row>
                  <p className="muted">{proposal.why}</p>
                </Stack>
                <Button
                  variant={index === 0 && refused.length === 0 ? "primary" : "plain"}
                  aria-label={`Pick: ${proposal.title}`}
                  onClick={() => onPick(proposal.id)}
                >
                  Pick
                </Button>
              </li>
            ))}
          </List>
          {more > 0 && (
            <Row>
              <Button variant="quiet" onClick={() => setShown(Infinity)}>
                Show {more} more
              </Button>
            </Row>
          )}
        </Card>
      )}
      <SweepOffer run={run} />
    </Page>
  );
}
