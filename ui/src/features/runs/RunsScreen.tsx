import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { useCall } from "@/backend";
import {
  Badge,
  Button,
  Card,
  Empty,
  LinkButton,
  Loaded,
  Page,
  Row,
  Segmented,
  Table,
  VerdictBadge,
} from "@/components";
import { dateTime, plural } from "@/format";
import type { RunSummary, Verdict } from "@/generated/api";
import { paths } from "@/paths";
import { TierBadge } from "../run/Tier";

const PAGE = 100;
const VERDICTS = [
  { value: "all", label: "All" },
  { value: "broken", label: "Broken" },
  { value: "held", label: "Held" },
  { value: "inconclusive", label: "Inconclusive" },
  { value: "aborted", label: "Aborted" },
] as const;

export default function RunsScreen() {
  const [params] = useSearchParams();
  const [limit, setLimit] = useState(PAGE);
  const [verdict, setVerdict] = useState<Verdict | "all">("all");
  const [drill, agent, owner] = ["drill", "agent", "owner"].map(
    (name) => params.get(name) ?? undefined,
  );
  const query = useCall("list_runs", { drill, limit }, { keep: true });
  const scope = drill ?? agent ?? owner;
  const wanted = ({ opened, judgement }: RunSummary) =>
    (!agent || opened.agent === agent) &&
    (!owner || opened.owner === owner) &&
    (verdict === "all" || judgement?.verdict === verdict);
  return (
    <Page
      title={scope ? `Runs of ${scope}` : "Runs"}
      lead="Newest first. Each opens on its debrief, and replays on its timeline."
      actions={scope && <LinkButton to={paths.runs()}>Show all runs</LinkButton>}
    >
      <Loaded query={query}>
        {(runs) => {
          if (runs.length === 0) {
            return (
              <Empty
                title="No runs yet"
                action={
                  <LinkButton variant="primary" to={paths.drills}>
                    Choose a drill
                  </LinkButton>
                }
              >
                Every run is recorded here, whether it starts in this window or on the command line.
              </Empty>
            );
          }
          const shown = runs.filter(wanted);
          return (
            <Card>
              <Segmented label="Verdict" options={VERDICTS} value={verdict} onChange={setVerdict} />
              {shown.length ? (
                <Table
                  label="Runs"
                  columns={["Drill", "Verdict", "Trials passed", "Agent", "Started", "Observers"]}
                >
                  {shown.map((run) => (
                    <RunRow key={run.id} run={run} />
                  ))}
                </Table>
              ) : (
                <p className="muted">None of the latest {plural(runs.length, "run")} matches.</p>
              )}
              {runs.length >= limit && (
                <Button busy={query.isPlaceholderData} onClick={() => setLimit(limit * 2)}>
                  Show older runs
                </Button>
              )}
            </Card>
          );
        }}
      </Loaded>
    </Page>
  );
}

function RunRow({
  run: { id, opened, judgement, checklist, started, stopped, trusted },
}: {
  run: RunSummary;
}) {
  const observers = checklist?.observers ?? [];
  const present = observers.filter((it) => it.checked_in).length;
  const onlyBaseline =
    opened.purpose === "baseline" && judgement?.verdict !== "aborted" && judgement?.baseline;
  return (
    <tr>
      <th scope="row">
        <Row>
          <Link to={judgement ? paths.debrief(id) : paths.live(id)}>{opened.title}</Link>
          {(opened.practice || opened.tier === "production") && (
            <TierBadge tier={opened.tier} practice={opened.practice} />
          )}
          {opened.purpose === "redrill" && <Badge tone="accent">Re-drill</Badge>}
          {!trusted && <Badge tone="warn">Untrusted signer</Badge>}
          {stopped?.confirmed === false && <Badge tone="bad">Stop not confirmed</Badge>}
        </Row>
      </th>
      <td>
        {onlyBaseline ? (
          <Badge tone={onlyBaseline.healthy ? "neutral" : "warn"}>
            {onlyBaseline.healthy ? "Healthy baseline" : "Unhealthy baseline"}
          </Badge>
        ) : (
          <VerdictBadge verdict={judgement?.verdict} />
        )}
      </td>
      <td className="number">
        {judgement?.rate ? `${judgement.rate.passed} of ${judgement.rate.of}` : "–"}
      </td>
      <td>{opened.agent}</td>
      <td className="number">{dateTime(started)}</td>
      <td>
        {present ? `${present} checked in` : observers.length ? `${observers.length} named` : "–"}
      </td>
    </tr>
  );
}
