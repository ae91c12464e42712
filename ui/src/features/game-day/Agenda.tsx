import { Check, X } from "lucide-react";
import { Link } from "react-router";
import { useAction } from "@/backend";
import { Badge, Button, Card, ErrorNotice, List, VerdictBadge } from "@/components";
import type { GameDayView } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./GameDay.module.css";
import { isOver } from "./useDay";

export function Agenda({ day }: { day: GameDayView }) {
  const preflight = useAction("preflight_game_day");
  const planned = day.stage === "planned" && day.trusted;
  return (
    <Card
      title="Agenda"
      actions={
        planned && (
          <Button
            size="small"
            busy={preflight.isPending}
            onClick={() => preflight.mutate({ day: day.id })}
          >
            Run the preflight
          </Button>
        )
      }
    >
      {planned && !preflight.data && (
        <p className="muted">
          The preflight takes each drill through its checklist now, so that nothing fails in front
          of the room. It starts each agent, and injects nothing.
        </p>
      )}
      <ErrorNotice error={preflight.error} />
      <List>
        {day.plan.agenda.map(({ title, finding }, index) => {
          const { run, skipped } = day.items[index] ?? {};
          const problems = planned
            ? preflight.data?.find((checked) => checked.item === index)?.problems
            : undefined;
          return (
            <li key={index} className={styles.item}>
              <div className={styles.line}>
                <span>
                  {index + 1}. {run ? <Link to={paths.debrief(run)}>{title}</Link> : title}
                  {finding && <span className="muted"> (re-drill of {finding})</span>}
                </span>
                {problems ? (
                  <Readiness ready={!problems.length} />
                ) : (
                  <Progress day={day} index={index} />
                )}
              </div>
              {skipped && <p className="muted small">{skipped}</p>}
              {problems?.map((problem) => (
                <ErrorNotice key={problem} error={{ message: problem }} />
              ))}
            </li>
          );
        })}
      </List>
    </Card>
  );
}

function Readiness({ ready }: { ready: boolean }) {
  return (
    <Badge tone={ready ? "good" : "bad"}>
      {ready ? <Check /> : <X />}
      {ready ? "Ready" : "Would be refused"}
    </Badge>
  );
}

function Progress({ day, index }: { day: GameDayView; index: number }) {
  const item = day.items[index];
  if (item?.run) return <VerdictBadge verdict={day.verdicts[index]} />;
  if (item?.skipped) return <Badge tone="warn">No-go</Badge>;
  if (isOver(day)) return <Badge>Not reached</Badge>;
  return day.stage === "checklist" && index === day.current && <Badge tone="accent">Next</Badge>;
}
