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
} from "@/components";
import type { GameDayView } from "@/generated/api";
import { paths } from "@/paths";
import { ShareButton } from "../share/ShareButton";
import { Agenda } from "./Agenda";
import { Brief } from "./Brief";
import { Minutes } from "./Minutes";
import { Observers } from "./Observers";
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
          <StageBadge stage={stage} />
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
      {isOver(day) && plan.repeats && (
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
                  ["Stop holder", plan.stop_holder],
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
      {day.stage === "planned" && <Button onClick={() => setCancelling(true)}>Call it off</Button>}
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
      {cancelling && (
        <ReasonDialog
          day={day.id}
          title="Call off this game day"
          submit="Call it off"
          step={(reason) => ({ kind: "cancel", reason })}
          onClose={() => setCancelling(false)}
        />
      )}
    </>
  );
}
