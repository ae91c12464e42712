import { useEffect, useState } from "react";
import { useSearchParams } from "react-router";
import { useCall } from "@/backend";
import {
  Button,
  Empty,
  Grid,
  LinkButton,
  Loaded,
  Notice,
  Page,
  Row,
  Select,
  Sentence,
} from "@/components";
import { plural } from "@/format";
import type { Status } from "@/generated/api";
import { paths } from "@/paths";
import { AttentionList } from "./AttentionList";
import { FindingAges, Surprises } from "./Charts";
import { Counted } from "./Counted";
import { Coverage } from "./Coverage";
import { DrillTable } from "./DrillTable";
import { ExportDialog } from "./ExportDialog";
import { Groups } from "./Groups";
import { Headlines } from "./Headlines";
import { SettingsDialog } from "./SettingsDialog";
import { Trends } from "./Trends";

/** Drills fall due, and their files change, with no change to the record. */
const REFRESH_MS = 60_000;

export function ProgramScreen() {
  const [params] = useSearchParams();
  const [open, setOpen] = useState<"export" | "settings" | null>(null);
  const scope = { team: params.get("team") ?? undefined, agent: params.get("agent") ?? undefined };
  const query = useCall("get_status", scope, { keep: true, every: REFRESH_MS });
  const status = query.data;
  const started = status !== undefined && status.all_agents.length > 0;
  const counted = params.get("counted");
  if (counted)
    return (
      <Loaded query={query}>
        {(status) => !query.isPlaceholderData && <Counted status={status} counted={counted} />}
      </Loaded>
    );
  return (
    <Page
      title={started ? status.headline : "Program"}
      lead={started && <Sentence>{status.summary}</Sentence>}
      actions={
        <>
          <Button onClick={() => setOpen("settings")}>Settings</Button>
          {started && (
            <>
              <Button onClick={() => setOpen("export")}>Export report</Button>
              <LinkButton variant="primary" to={paths.planGameDay()}>
                Schedule a game day
              </LinkButton>
            </>
          )}
        </>
      }
    >
      <Loaded query={query}>
        {(status) => (started ? <Overview status={status} /> : <NotStarted />)}
      </Loaded>
      {open === "export" && <ExportDialog scope={scope} onClose={() => setOpen(null)} />}
      {open === "settings" && <SettingsDialog onClose={() => setOpen(null)} />}
    </Page>
  );
}

function NotStarted() {
  return (
    <Empty
      title="No drills of your own yet"
      action={
        <LinkButton variant="primary" to={paths.drills}>
          Go to drills
        </LinkButton>
      }
    >
      Open a folder of drills or connect an agent, and its cadence, findings and gaps show here.
      Practice never counts.
    </Empty>
  );
}

function Overview({ status }: { status: Status }) {
  const [problem] = status.problems;
  // The figures and what needs attention are painted first, and the rest a frame later.
  const [whole, setWhole] = useState(false);
  useEffect(() => {
    const frame = requestAnimationFrame(() => setWhole(true));
    return () => cancelAnimationFrame(frame);
  }, []);
  return (
    <>
      <ScopePicker status={status} />
      {problem && (
        <Notice
          tone="warn"
          title={`${plural(status.problems.length, "drill file")} cannot be read, and may be missing here`}
          action={<LinkButton to={paths.drills}>See the drills</LinkButton>}
        >
          <Sentence>{`${problem.file}: ${problem.message}`}</Sentence>
        </Notice>
      )}
      {status.untrusted_runs > 0 && (
        <Notice
          tone="warn"
          title={`Left out: ${plural(status.untrusted_runs, "run")} from keys that you do not trust yet`}
          action={<LinkButton to={paths.share}>Choose whom to trust</LinkButton>}
        >
          They can open findings, but meet no cadence and verify no fix.
        </Notice>
      )}
      <Headlines program={status} />
      <AttentionList program={status} />
      {whole && (
        <>
          <Trends program={status} />
          <DrillTable program={status} />
          <Grid min={22}>
            <FindingAges program={status} />
            <Surprises program={status} />
          </Grid>
          <Coverage program={status} />
          <Groups program={status} />
        </>
      )}
    </>
  );
}

function ScopePicker({ status }: { status: Status }) {
  const [params, setParams] = useSearchParams();
  const pickers = [
    ["team", "Team", status.all_teams],
    ["agent", "Agent", status.all_agents],
  ] as const;
  if (pickers.every(([, , names]) => names.length < 2)) return null;
  // A name may be empty, for the drills with no owner, so "=" marks a choice apart from none.
  const choose = (name: string) => (value: string) => {
    const next = new URLSearchParams(params);
    if (value) next.set(name, value.slice(1));
    else next.delete(name);
    setParams(next, { replace: true });
  };
  return (
    <Row>
      {pickers.map(([name, label, names]) => (
        <Select
          key={name}
          label={label}
          hideLabel
          options={[
            { value: "", label: `All ${name}s` },
            ...names.map((option) => ({ value: `=${option}`, label: option || "No owner" })),
          ]}
          value={params.has(name) ? `=${params.get(name)}` : ""}
          onChange={choose(name)}
        />
      ))}
    </Row>
  );
}
