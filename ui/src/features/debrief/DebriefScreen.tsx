import { Navigate, useParams } from "react-router";
import { useCall } from "@/backend";
import { LinkButton, Loaded, Page, Sentence } from "@/components";
import { ShareButton } from "@/features/share/ShareButton";
import { dateTime } from "@/format";
import type { RunView } from "@/generated/api";
import { paths } from "@/paths";
import { Stages } from "../run/Stages";
import { ProductionBanner, TierBadge } from "../run/Tier";
import { DebriefCoach } from "../welcome/DebriefCoach";
import { Debrief } from "./Debrief";
import { headline } from "./summary";

export function DebriefScreen() {
  const { run = "" } = useParams();
  return (
    <Loaded query={useCall("get_run", { run })}>
      {(view) => {
        if (view.summary.opened.purpose === "sweep")
          return <Navigate to={paths.sweep(run)} replace />;
        return view.live ? <Navigate to={paths.live(run)} replace /> : <Judged run={view} />;
      }}
    </Loaded>
  );
}

function Judged({ run }: { run: RunView }) {
  const { id, opened, started, local } = run.summary;
  const { verdict, reason } = run.judgement;
  const unsettled = verdict === "inconclusive" && opened.purpose !== "baseline";
  const remark = unsettled ? reason : run.switched_off;
  return (
    <Page
      above={<Stages at="debrief" run={run} />}
      title={headline(run.judgement, opened.purpose)}
      lead={
        <>
          {opened.title} · {opened.agent} · {dateTime(started)}
          {remark && (
            <>
              <br />
              <Sentence>{remark}</Sentence>
            </>
          )}
        </>
      }
      actions={
        <>
          <TierBadge tier={opened.tier} practice={opened.practice} />
          <ShareButton id={id} noun="run" />
          <LinkButton to={paths.live(id)}>Replay</LinkButton>
          {local && !opened.practice && !opened.game_day && run.judgement.baseline?.healthy && (
            <LinkButton to={paths.proposals(id)}>Propose more drills</LinkButton>
          )}
          {opened.game_day ? (
            <LinkButton to={paths.gameDay(opened.game_day)}>Back to the game day</LinkButton>
          ) : (
            local && (
              <LinkButton to={paths.checklist({ path: opened.path })}>
                {opened.purpose === "baseline" ? "Begin checklist" : "Run again"}
              </LinkButton>
            )
          )}
        </>
      }
    >
      <ProductionBanner tier={opened.tier}>This run was made in production.</ProductionBanner>
      <DebriefCoach run={run} />
      <Debrief run={run} />
    </Page>
  );
}
