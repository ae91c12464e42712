import { Link } from "react-router";
import { pickSavePath, useAction, useCall } from "@/backend";
import {
  Badge,
  Button,
  Card,
  Empty,
  ErrorNotice,
  LinkButton,
  Loaded,
  Page,
  Table,
} from "@/components";
import { ago, plural } from "@/format";
import type { ListedDay } from "@/generated/api";
import { paths } from "@/paths";
import { StageBadge } from "./StageBadge";
import { isOver } from "./useDay";

export function GameDaysScreen() {
  return <Loaded query={useCall("list_game_days", null)}>{(days) => <Days days={days} />}</Loaded>;
}

function Days({ days }: { days: ListedDay[] }) {
  const isPast = (day: ListedDay) => isOver(day) || day.missed;
  const past = days.filter(isPast).reverse();
  // A missed day stands in for the next of its series until that is planned.
  const coming = days
    .flatMap((day) =>
      day.follows ? [{ ...day, ...day.follows, missed: false }] : isPast(day) ? [] : [day],
    )
    .sort((one, other) => Date.parse(one.starts_at) - Date.parse(other.starts_at));
  const underWay = coming.find((day) => day.stage !== "planned");
  const plan = (
    <LinkButton variant={underWay ? "plain" : "primary"} to={paths.planGameDay()}>
      Plan a game day
    </LinkButton>
  );
  if (!days.length) {
    return (
      <Page title="Game days">
        <Empty title="No game day is planned" action={plan}>
          A game day puts the team in one room for an hour: each person predicts what the agent will
          do, and then you break a tool and watch.
        </Empty>
      </Page>
    );
  }
  return (
    <Page
      title="Game days"
      lead={standing(underWay, coming[0])}
      actions={
        <>
          <CalendarButton />
          {plan}
          {underWay && (
            <LinkButton variant="primary" to={paths.gameDay(underWay.id)}>
              Resume
            </LinkButton>
          )}
        </>
      }
    >
      <DayTable title="Coming up" days={coming} />
      <DayTable title="Past" days={past} />
    </Page>
  );
}

function CalendarButton() {
  const save = useAction("export_calendar");
  async function pick() {
    const path = await pickSavePath("Save the calendar", "game-days.ics");
    if (path) save.mutate({ of: {}, path });
  }
  return (
    <>
      <ErrorNotice error={save.error} />
      <Button busy={save.isPending} onClick={() => void pick()}>
        {save.isSuccess ? "Calendar file saved" : "Save a calendar file"}
      </Button>
    </>
  );
}

function standing(underWay?: ListedDay, next?: ListedDay): string {
  if (underWay) return `${underWay.plan.title} is under way.`;
  if (!next) return "Nothing is planned. A single game day changes little, so plan the next.";
  return `Next: ${next.plan.title}, ${ago(next.starts_at)}.`;
}

function DayTable({ title, days }: { title: string; days: ListedDay[] }) {
  if (!days.length) return null;
  return (
    <Card title={title}>
      <Table label={title} columns={["Game day", "When", "Agenda", "Facilitator", "State"]}>
        {days.map(({ id, plan, when, stage, missed, follows }) => (
          <tr key={id}>
            <td>
              <Link to={paths.gameDay(id)}>{plan.title}</Link>
            </td>
            <td>
              {when}
              {plan.repeats && <div className="muted small">Repeats {plan.repeats}</div>}
            </td>
            <td>{plural(plan.agenda.length, "drill")}</td>
            <td>{plan.facilitator}</td>
            <td>
              {follows && !missed ? (
                <Badge>To be confirmed</Badge>
              ) : (
                <StageBadge stage={stage} missed={missed} />
              )}
            </td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
