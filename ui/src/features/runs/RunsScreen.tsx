import { useState } from "react";
import {
  Link,
  NavigationType,
  useLocation,
  useNavigationType,
  useSearchParams,
} from "react-router";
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
  Table,
  VerdictBadge,
} from "@/components";
import { dateTime } from "@/format";
import type { RunSummary } from "@/generated/api";
import { paths } from "@/paths";
import { TierBadge } from "../run/Tier";
import { RunFilters, searchIn } from "./RunFilters";

const PAGE = 100;

export function RunsScreen() {
  const [params] = useSearchParams();
  const [limit, setLimit] = useState(PAGE);
  // The filters replace the address as they change. Any other change of it fills them in anew.
  const { key } = useLocation();
  const [visit, setVisit] = useState(key);
  if (useNavigationType() !== NavigationType.Replace && visit !== key) setVisit(key);
  const search = searchIn(params);
  const { drill, agent, team, observed } = search;
  const query = useCall("search_runs", { ...search, limit }, { keep: true });
  const scope = drill ?? agent ?? (team === "" ? "drills with no owner" : team);
  const kind = observed === undefined ? "Runs" : observed ? "Observed runs" : "Unattended runs";
  return (
    <Page
      title={scope ? `${kind} of ${scope}` : kind}
      lead={`${observed === undefined ? "Newest first" : "The conclusive ones of the last 12 weeks"}. Each opens on its debrief, and replays on its timeline.`}
      actions={params.size > 0 && <LinkButton to={paths.runs()}>Show all runs</LinkButton>}
    >
      <Loaded query={query}>
        {(runs) => {
          if (runs.length === 0 && params.size === 0 && !query.isPlaceholderData) {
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
              <RunFilters key={visit} />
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
                <p className="muted">No run fits. Change the search, or show all runs.</p>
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
  const present = observers.filter((observer) => observer.checked_in).length;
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
          {opened.purpose === "sweep" && <Badge tone="accent">Sweep</Badge>}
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
        {present
          ? `${present} checked in`
          : observers.length
            ? `${observers.length} not checked in`
            : "–"}
      </td>
    </tr>
  );
}
