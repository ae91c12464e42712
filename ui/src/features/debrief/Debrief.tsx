import { Columns, Notice, Sentence } from "@/components";
import type { RunView } from "@/generated/api";
import { ObserverQuestions } from "../connect/ObserverQuestions";
import { RunFindings } from "../findings/RunFindings";
import { DayPanel } from "../game-day/DayPanel";
import { BlindSpots } from "../run/BlindSpots";
import { RefusedHosts } from "../run/RefusedHosts";
import { Notes } from "../run/Notes";
import { StandIns } from "../run/StandIns";
import { StopReport } from "../run/StopReport";
import { SweepOffer } from "../sweep/SweepOffer";
import { BaselineCalls } from "./BaselineCalls";
import { Results } from "./Results";
import { RunFacts } from "./RunFacts";
import { Surprises } from "./Surprises";
import { Trials } from "./Trials";

export function Debrief({ run }: { run: RunView }) {
  const { baseline, verdict } = run.judgement;
  const day = run.summary.opened.game_day;
  return (
    <>
      {!run.summary.trusted && (
        <Notice tone="warn" title="This run was signed by a key that you do not trust">
          It can open a finding, but verifies no fix and counts in no figure.
        </Notice>
      )}
      {run.has_older_rules && (
        <Notice
          tone="warn"
          title={`This verdict is from version ${run.judgement.rules} of the rules`}
        >
          Today's rules read more, and may judge otherwise. Run the drill again to find out.
        </Notice>
      )}
      <StandIns run={run} />
      <StopReport run={run} />
      {baseline?.problem && verdict !== "aborted" && !run.summary.trouble && (
        <Notice
          tone="warn"
          title="The baseline, which has no fault, showed that a trial would prove nothing"
        >
          <Sentence>{baseline.problem}</Sentence>
        </Notice>
      )}
      {baseline?.warning && (
        <Notice tone="warn" title="Not everything worked in the baseline">
          <Sentence>{baseline.warning}</Sentence>
        </Notice>
      )}
      {run.summary.opened.purpose === "baseline" && <SweepOffer run={run.summary.id} isNext />}
      {run.summary.opened.purpose === "baseline" && <BaselineCalls run={run.summary.id} />}
      <Results run={run} />
      <BlindSpots run={run} spots={run.judgement.blind_spots} />
      <RefusedHosts hosts={run.judgement.refused_hosts} />
      <ObserverQuestions run={run} />
      <RunFindings run={run.summary.id} />
      {day && <DayPanel day={day} run={run.summary.id} stage="debrief" />}
      <Columns
        side={
          <>
            <Notes run={run} />
            <RunFacts run={run} />
          </>
        }
      >
        <Surprises run={run} />
        <Trials run={run} />
      </Columns>
    </>
  );
}
