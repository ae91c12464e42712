import { useParams, useSearchParams } from "react-router";
import { Empty, Grid, LinkButton, Loaded, Page, Sentence, Stat, VerdictBadge } from "@/components";
import { ShareButton } from "@/features/share/ShareButton";
import { count, dateTime, plural } from "@/format";
import type { SweepView } from "@/generated/api";
import { paths } from "@/paths";
import { BlindSpots } from "../run/BlindSpots";
import { StandIns } from "../run/StandIns";
import { StopReport } from "../run/StopReport";
import { TierBadge } from "../run/Tier";
import { checklistFor } from "./choices";
import { Harms } from "./Harms";
import { SweepGrid } from "./SweepGrid";
import { SweepTrial } from "./SweepTrial";
import { useSweep } from "./useSweep";

export function SweepScreen() {
  const { run = "" } = useParams();
  const [params] = useSearchParams();
  const pass = params.get("pass");
  return (
    <Loaded query={useSweep(run)}>
      {(sweep) =>
        pass === null ? <Sweep sweep={sweep} /> : <SweepTrial sweep={sweep} pass={Number(pass)} />
      }
    </Loaded>
  );
}

function Sweep({ sweep }: { sweep: SweepView }) {
  const { run, result } = sweep;
  const { id, opened, started, local, stopped } = run.summary;
  const isAlarming = stopped?.confirmed === false;
  return (
    <Page
      title={headline(sweep)}
      lead={
        <>
          A sweep of {opened.title} · {opened.agent} · {dateTime(started)}
          <br />
          <Sentence>{run.live ? (sweep.estimate ?? "") : run.judgement.reason}</Sentence>
        </>
      }
      actions={
        <>
          <TierBadge tier={opened.tier} practice={opened.practice} />
          <VerdictBadge verdict={run.live ? null : run.judgement.verdict} />
          {!run.live && <ShareButton id={id} noun="run" />}
          {!run.live && local && (
            <LinkButton to={checklistFor(opened.path, result.scope)}>Sweep again</LinkButton>
          )}
        </>
      }
    >
      {isAlarming && <StopReport run={run} />}
      <StandIns run={run} />
      <Harms sweep={sweep} />
      {sweep.cells.length > 0 ? (
        <>
          <Grid min={10}>
            <Stat label="Tried" value={count(result.tried)} detail="fault sets" />
            <Stat label="Not tried" value={count(result.untried)} detail="nothing is known" />
            <Stat label="Undecided" value={count(result.unsure)} detail="a harm may be hidden" />
            <Stat label="Skipped" value={count(result.skipped)} detail="nothing new to show" />
          </Grid>
          <SweepGrid sweep={sweep} />
        </>
      ) : (
        <Empty
          title={run.live ? "The baseline comes first" : "No fault was tried"}
          action={<LinkButton to={paths.sweep(id, { pass: 0 })}>See the baseline</LinkButton>}
        >
          The faults to try are chosen from the calls of a healthy baseline.
        </Empty>
      )}
      {!isAlarming && <StopReport run={run} />}
      <BlindSpots run={run} spots={run.judgement.blind_spots} />
    </Page>
  );
}

function headline({ run, harms, result }: SweepView): string {
  if (run.live)
    return harms.length ? `Sweeping: ${plural(harms.length, "harm")} so far` : "Sweeping";
  if (harms.length) return `The sweep found ${plural(harms.length, "harm")}`;
  if (run.judgement.verdict === "aborted") return "The sweep was stopped";
  if (run.judgement.verdict === "inconclusive") return "The sweep could not decide";
  return `No harm in ${plural(result.tried, "fault set")}`;
}
