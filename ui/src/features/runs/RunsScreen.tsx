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
import { dateTime } from "@/format";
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

export function RunsScreen() {
  const [params] = useSearchParams();
  const [limit, setLimit] = useState(PAGE);
  const [verdict, setVerdict] = useState<Verdict | "all">("all");
  const [drill, agent, team] = ["drill", "agent", "team"].map(
    (name) => params.get(name) ?? undefined,
  );
  const observed = params.has("observed") ? params.get("observed") === "yes" : undefined;
  const search = { drill, agent, team, observed, verdict: verdict === "all" ? undefined : verdict };
  const query = useCall("search_runs", { ...search, limit }, { keep: true });
  const scope = drill ?? agent ?? (team === "" ? "drills with no owner" : team);
  const kind = observed === undefined ? "Runs" : observed ? "Observed runs" : "Unattended runs";
  const narrowed = Object.values(search).some((it) => it !== undefined);
  return (
    <Page
      title={scope ? `${kind} of ${scope}` : kind}
      lead={`${observed === undefined ? "Newest first" : "The conclusive ones of the last 12 weeks"}. Each opens on its debrief, and replays on its timeline.`}
      actions={params.size > 0 && <LinkButton to={paths.runs()}>Show all runs</LinkButton>}
    >
      <Loaded query={query}>
        {(runs) => {
          if (runs.length === 0 && !narrowed) {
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
          return (
            <Card>
              <Segmented label="Verdict" options={VERDICTS} value={verdict} onChange={setVerdict} />
              {runs.length ? (
                <Table
                  label="Runs"
                  columns={["Drill", "Verdict", "Trials passed", "Agent", "Started", "Observers"]}
                >
                  {runs.map((run) => (
                    <RunRow key={run.id} run={run} />
                  ))}
                </Table>
              ) : (
                <p className="muted">No run fits. Choose “All”, or show all runs.</p>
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
