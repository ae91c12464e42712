import { useState } from "react";
import { Link, useNavigate, useParams } from "react-router";
import {
  Button,
  Card,
  Columns,
  ErrorNotice,
  Facts,
  FormDialog,
  LinkButton,
  Loaded,
  Notice,
  Page,
  Row,
} from "@/components";
import type { GameDayView, SeriesReach } from "@/generated/api";
import { paths } from "@/paths";
import { ShareButton } from "../share/ShareButton";
import { Agenda } from "./Agenda";
import { Brief } from "./Brief";
import { Minutes } from "./Minutes";
import { Observers } from "./Observers";
import { ReachChoice } from "./ReachChoice";
import { ReasonDialog } from "./ReasonDialog";
import { StageBadge } from "./StageBadge";
import { currentItem, isOver, resumePath, useDay, useStep } from "./useDay";

export function GameDayScreen() {
  const { day = "" } = useParams();
  return <Loaded query={useDay(day)}>{(day) => <Day day={day} />}</Loaded>;
}

function Day({ day }: { day: GameDayView }) {
  const { plan, stage } = day;
  const open = day.trusted && !isOver(day);
  const step = useStep(day.id);
  return (
    <Page
      above={<Link to={paths.gameDays}>All game days</Link>}
      title={plan.title}
      lead={`${day.when} · ${day.sentence}`}
      actions={
        <>
          <StageBadge stage={stage} missed={day.missed} />
          {open ? <Actions day={day} step={step} /> : <ShareButton id={day.id} noun="game day" />}
        </>
      }
    >
      <ErrorNotice error={step.error} />
      {day.cancelled && <Notice tone="warn">Cancelled: {day.cancelled}</Notice>}
      {!day.trusted && (
        <Notice tone="warn">
          It came from a key that is not trusted here, so it is read-only.
        </Notice>
      )}
      {open && day.follows && <Missed day={day.id} next={day.follows.when} />}
      {day.ends_series && <Notice tone="neutral">The later days were cancelled with it.</Notice>}
      {isOver(day) && plan.repeats && !day.ends_series && (
        <Notice action={<LinkButton to={paths.gameDays}>See what is next</LinkButton>}>
          This game day repeats {plan.repeats}.
        </Notice>
      )}
      <Columns
        side={
          <>
            <Observers day={day} />
            <Card title="Roles">
              <Facts
                facts={[
                  ["Facilitator", plan.facilitator],
                  ["Stop operator", plan.stop_holder],
                  ["Scribe", plan.scribe],
                ]}
              />
            </Card>
          </>
        }
      >
        {stage !== "brief" && <Agenda day={day} />}
        {(stage === "planned" || stage === "brief") && <Brief day={day.id} />}
        <Minutes day={day} />
      </Columns>
    </Page>
  );
}

function Missed({ day, next }: { day: string; next: string }) {
  const navigate = useNavigate();
  const step = useStep(day, () => void navigate(paths.gameDays));
  const plan = (
    <Button
      busy={step.isPending}
      onClick={() => step.take({ kind: "cancel", reason: "It was missed" })}
    >
      Plan the next day
    </Button>
  );
  return (
    <>
      <Notice tone="warn" action={plan}>
        The next day of its series is {next}. You can also run this one late, or move it.
      </Notice>
      <ErrorNotice error={step.error} />
    </>
  );
}

function CallOff({ day, onClose }: { day: GameDayView; onClose: () => void }) {
  const [reach, setReach] = useState<SeriesReach>("this_day");
  return (
    <ReasonDialog
      day={day.id}
      title="Cancel this game day"
      submit="Cancel the day"
      step={(reason) => ({ kind: "cancel", reason, reach })}
      onClose={onClose}
    >
      {day.plan.repeats && (
        <>
          <Row>
            <ReachChoice value={reach} onChange={setReach} />
          </Row>
          <p className="muted">
            {reach === "this_day"
              ? "The next day of the series is planned as usual."
              : "This ends the series."}
          </p>
        </>
      )}
    </ReasonDialog>
  );
}

function Actions({ day, step }: { day: GameDayView; step: ReturnType<typeof useStep> }) {
  const navigate = useNavigate();
  const [cancelling, setCancelling] = useState(false);
  const [ending, setEnding] = useState(false);
  const briefed = useStep(day.id, () => void navigate(resumePath(day)));
  const primary = (words: string, onClick: () => void) => (
    <Button variant="primary" busy={step.isPending || briefed.isPending} onClick={onClick}>
      {words}
    </Button>
  );
  const onward = (words: string) => (
    <LinkButton variant="primary" to={resumePath(day)}>
      {words}
    </LinkButton>
  );
  const end = () => step.take({ kind: "end" });
  return (
    <>
      {day.stage === "planned" && (
        <Button onClick={() => setCancelling(true)}>Cancel the day</Button>
      )}
      {(day.stage === "brief" || day.stage === "checklist") && (
        <Button onClick={() => setEnding(true)}>End early</Button>
      )}
      <LinkButton to={paths.planGameDay(day.id)}>Change the plan</LinkButton>
      {day.stage === "planned" && primary("Begin the game day", () => step.take({ kind: "begin" }))}
      {day.stage === "brief" &&
        primary("The room is briefed", () => briefed.take({ kind: "briefed" }))}
      {day.stage === "checklist" &&
        onward(`Checklist for drill ${(currentItem(day)?.index ?? 0) + 1}`)}
      {day.stage === "run" && onward("Back to the run")}
      {day.stage === "debrief" && onward("Back to the debrief")}
      {day.stage === "wrap_up" && primary("End the game day", end)}
      {ending && (
        <FormDialog
          title="End the game day early?"
          submit="End it now"
          action={step}
          onSubmit={end}
          onClose={() => setEnding(false)}
        >
          <p>The rest of the agenda is recorded as not reached, and every observer’s link ends.</p>
        </FormDialog>
      )}
      {cancelling && <CallOff day={day} onClose={() => setCancelling(false)} />}
    </>
  );
}
