import { Zap } from "lucide-react";
import { Navigate, useLocation, useParams } from "react-router";
import { useCall } from "@/backend";
import { Badge, LinkButton, Loaded, Page, VerdictBadge } from "@/components";
import { dateTime, plural } from "@/format";
import type { RunView } from "@/generated/api";
import { paths } from "@/paths";
import { headline } from "../debrief/summary";
import { DayPanel } from "../game-day/DayPanel";
import { EarlyWarning } from "../run/BlindSpots";
import { passesOf } from "../run/passes";
import { Stages } from "../run/Stages";
import { StopReport } from "../run/StopReport";
import { ProductionBanner, TierBadge } from "../run/Tier";
import { LiveCoach } from "../welcome/LiveCoach";
import { LiveRun } from "./LiveRun";

export function LiveScreen() {
  const { run = "" } = useParams();
  const { search } = useLocation();
  return (
    <Loaded query={useCall("get_run", { run })}>
      {(view) =>
        view.summary.opened.purpose === "sweep" ? (
          <Navigate to={paths.sweep(run) + search} replace />
        ) : (
          <Live run={view} />
        )
      }
    </Loaded>
  );
}

function Live({ run }: { run: RunView }) {
  const { id, opened, stopped } = run.summary;
  const pass = passesOf(run).at(-1);
  const injecting = run.live && !stopped && pass && pass.number > 0 && !pass.ended;
  return (
    <Page
      fill
      above={<Stages at="live" run={run} />}
      title={opened.title}
      lead={standing(run, pass?.number)}
      actions={
        <>
          <TierBadge tier={opened.tier} practice={opened.practice} />
          {injecting ? (
            <Badge tone="warn">
              <Zap />
              Injecting
            </Badge>
          ) : (
            <VerdictBadge verdict={run.live ? null : run.judgement.verdict} />
          )}
          {!run.live && (
            <LinkButton variant={opened.game_day ? "plain" : "primary"} to={paths.debrief(id)}>
              Read the debrief
            </LinkButton>
          )}
        </>
      }
    >
      <ProductionBanner tier={opened.tier}>
        {run.live
          ? "Real customers can be affected by this run."
          : "This run was made in production."}
      </ProductionBanner>
      <LiveCoach run={run} />
      {opened.game_day && <DayPanel day={opened.game_day} run={id} stage="live" />}
      <StopReport run={run} />
      {run.live && <EarlyWarning run={run} />}
      <LiveRun run={run} />
    </Page>
  );
}

function standing({ live, summary, judgement }: RunView, pass: number | undefined): string {
  if (!live) return `${dateTime(summary.started)} · ${headline(judgement, summary.opened.purpose)}`;
  const observers = summary.checklist?.observers ?? [];
  const watching = observers.filter((observer) => observer.checked_in).length;
  const where =
    pass === undefined
      ? "Starting"
      : pass === 0
        ? "The baseline, with no fault"
        : `Trial ${pass} of ${summary.opened.trials}`;
  const who = watching
    ? `${plural(watching, "observer")} checked in`
    : observers.length > 0 && `${plural(observers.length, "observer")}, not checked in`;
  return [where, summary.opened.agent, who].filter(Boolean).join(" · ");
}
