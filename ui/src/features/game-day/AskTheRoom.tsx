import { useState } from "react";
import { useNavigate } from "react-router";
import { Button, Card, ErrorNotice, List, Row, Segmented, Select } from "@/components";
import type { GameDayView, RoomCall } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./GameDay.module.css";
import { ReasonDialog } from "./ReasonDialog";
import { useStep } from "./useDay";

const CHOICES = [
  { value: "holds", label: "Holds" },
  { value: "breaks", label: "Breaks" },
];
const PERCENTS = [50, 60, 70, 80, 90, 100];

interface AskTheRoomProps {
  day: GameDayView;
  item: number;
  calls: RoomCall[];
}

/** Each person's call, then go or no-go. The go is the checklist's own unlock. */
export function AskTheRoom({ day, item, calls }: AskTheRoomProps) {
  const navigate = useNavigate();
  const [refusing, setRefusing] = useState(false);
  const step = useStep(day.id);
  const digest = day.digest ?? "";
  const standing = calls.filter((call) => call.digest === digest);
  const make = (by: string, holds: boolean, percent = 70) =>
    step.take({ kind: "call", item, call: { by, holds, percent, digest } });
  return (
    <Card
      title="Ask the room: will the prediction hold?"
      actions={
        <span className="muted small">
          {standing.length} of {day.people.length} have voted
        </span>
      }
    >
      <List>
        {day.people.map((name) => {
          const call = standing.find((call) => call.by === name);
          return (
            <li key={name} className={styles.line}>
              {name}
              <Row>
                {call && (
                  <Select
                    label={`How sure ${name} is`}
                    hideLabel
                    options={[...new Set([...PERCENTS, call.percent])].map((percent) => ({
                      value: String(percent),
                      label: `${percent}% sure`,
                    }))}
                    value={String(call.percent)}
                    onChange={(percent) => make(name, call.holds, Number(percent))}
                  />
                )}
                <Segmented
                  label={`Vote of ${name}`}
                  options={CHOICES}
                  value={call ? (call.holds ? "holds" : "breaks") : ""}
                  onChange={(choice) => make(name, choice === "holds", call?.percent)}
                />
              </Row>
            </li>
          );
        })}
      </List>
      <ErrorNotice error={step.error} />
      <div className={styles.line}>
        <span className="muted small">
          Then ask: go or no-go? Unlocking is the go, and {day.plan.stop_holder} is ready at the
          stop.
        </span>
        <Button size="small" onClick={() => setRefusing(true)}>
          No-go
        </Button>
      </div>
      {refusing && (
        <ReasonDialog
          day={day.id}
          title="No-go: skip this drill"
          submit="Skip the drill"
          step={(reason) => ({ kind: "no_go", item, reason })}
          onDone={() => void navigate(paths.gameDay(day.id))}
          onClose={() => setRefusing(false)}
        />
      )}
    </Card>
  );
}
