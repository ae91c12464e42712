import { useAction, useCall } from "@/backend";
import type { DayStep, GameDayView } from "@/generated/api";
import { paths } from "@/paths";

/** Who is watching changes outside the record, so this asks again every second. */
export function useDay(day: string) {
  return useCall("get_game_day", { day }, { every: 1000 });
}

/** Takes a step of the day, and then calls `then`. */
export function useStep(day: string, then?: () => void) {
  const action = useAction("lead_game_day", then);
  return { ...action, take: (step: DayStep) => action.mutate({ day, step }) };
}

/** The item that the room is on. */
export function currentItem(day: GameDayView) {
  if (day.current === null) return undefined;
  const planned = day.plan.agenda[day.current];
  const progress = day.items[day.current];
  return planned && progress && { index: day.current, ...planned, ...progress };
}

/** The screen on which the current item goes on. */
export function resumePath(day: GameDayView): string {
  const item = currentItem(day);
  if (!item) return paths.gameDay(day.id);
  if (item.run) return item.all_clear ? paths.debrief(item.run) : paths.live(item.run);
  const drill = item.finding ? { path: item.path, finding: item.finding } : { path: item.path };
  return paths.checklist({ ...drill, day: day.id });
}

export function isOver({ stage }: Pick<GameDayView, "stage">): boolean {
  return stage === "ended" || stage === "cancelled";
}
