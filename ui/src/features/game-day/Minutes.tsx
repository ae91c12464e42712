import { useCall } from "@/backend";
import { Card, Loaded, VerdictBadge } from "@/components";
import type { GameDayView } from "@/generated/api";
import styles from "./GameDay.module.css";
import { RoomCalls } from "./RoomCalls";

/** What the room said about each drill that it has debriefed. */
export function Minutes({ day }: { day: GameDayView }) {
  return day.plan.agenda.map(
    ({ title }, item) =>
      day.items[item]?.closed && (
        <Card
          key={item}
          title={`${item + 1}. ${title}`}
          actions={<VerdictBadge verdict={day.verdicts[item]} />}
        >
          <ItemMinutes day={day.id} item={item} />
        </Card>
      ),
  );
}

export function ItemMinutes({ day, item }: { day: string; item: number }) {
  return (
    <Loaded query={useCall("get_item_debrief", { day, item })}>
      {(debrief) => (
        <>
          <RoomCalls debrief={debrief} />
          {debrief.prompts.map(
            ({ question, answer }) =>
              answer && (
                <div key={question}>
                  <h3>{question}</h3>
                  <p className={styles.written}>{answer}</p>
                </div>
              ),
          )}
        </>
      )}
    </Loaded>
  );
}
