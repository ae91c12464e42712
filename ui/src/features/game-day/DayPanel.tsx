// A game day is led on the ordinary checklist, live and debrief screens. These are its parts there.

import { Link, useNavigate } from "react-router";
import { Button, Card, ErrorNotice, LinkButton, Loaded, Notice, Row } from "@/components";
import type { GameDayView } from "@/generated/api";
import { paths } from "@/paths";
import { AskTheRoom } from "./AskTheRoom";
import styles from "./GameDay.module.css";
import { ItemMinutes } from "./Minutes";
import { Observers, PresenceBadge } from "./Observers";
import { RoomDebrief } from "./RoomDebrief";
import { currentItem, useDay, useStep } from "./useDay";

/** Above a checklist's unlock. */
export function DayCalls({ day, path }: { day: string; path: string }) {
  return (
    <Loaded query={useDay(day)}>
      {(day) => {
        const item = currentItem(day);
        if (day.stage === "checklist" && item?.path === path) {
          return <AskTheRoom day={day} item={item.index} calls={item.calls} />;
        }
        const back = <LinkButton to={paths.gameDay(day.id)}>Back to the game day</LinkButton>;
        return <Notice action={back}>This drill is not next in the game day.</Notice>;
      }}
    </Loaded>
  );
}

/** Beside a checklist. */
export function DayObservers({ day }: { day: string }) {
  return <Loaded query={useDay(day)}>{(day) => <Observers day={day} />}</Loaded>;
}

interface DayPanelProps {
  day: string;
  run: string;
  stage: "live" | "debrief";
}

/** On a run's screens. A run can be imported without its day, and then this shows nothing. */
export function DayPanel({ day, ...screen }: DayPanelProps) {
  const { data } = useDay(day);
  return data && <Panel day={data} {...screen} />;
}

function Panel({ day, stage, run }: Omit<DayPanelProps, "day"> & { day: GameDayView }) {
  const index = day.items.findIndex((item) => item.run === run);
  const progress = day.items[index];
  if (!progress) return null;
  if (stage === "live" || !progress.all_clear) return <RunStrip day={day} item={index} run={run} />;
  if (!progress.closed) return <RoomDebrief day={day} item={index} />;
  return (
    <Card title="What the room said" actions={<Place day={day} item={index} />}>
      <ItemMinutes day={day.id} item={index} />
    </Card>
  );
}

function Place({ day, item }: { day: GameDayView; item: number }) {
  return (
    <Link to={paths.gameDay(day.id)}>
      {day.plan.title}, drill {item + 1} of {day.plan.agenda.length}
    </Link>
  );
}

/** Who is watching, and then the all-clear. */
function RunStrip({ day, item, run }: { day: GameDayView; item: number; run: string }) {
  const navigate = useNavigate();
  const step = useStep(day.id, () => void navigate(paths.debrief(run)));
  const awaited = day.stage === "run" && day.current === item;
  return (
    <section className={styles.strip} aria-label="Game day">
      <Row>
        <Place day={day} item={item} />
        {awaited &&
          day.observers.map((observer) => (
            <PresenceBadge key={observer.name} observer={observer} named />
          ))}
      </Row>
      {awaited && (
        <Row>
          {!day.not_clear && <span className="muted small">Is everything back to normal?</span>}
          <Button
            variant="primary"
            size="small"
            busy={step.isPending}
            locked={day.not_clear}
            onClick={() => step.take({ kind: "all_clear", item })}
          >
            Give the all-clear
          </Button>
        </Row>
      )}
      <ErrorNotice error={step.error} />
    </section>
  );
}
