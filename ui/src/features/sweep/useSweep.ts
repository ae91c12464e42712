import { useQuery } from "@tanstack/react-query";
import { reading, usePulse } from "@/backend";

const SOONEST_MS = 250;
const MS_PER_TRIAL = 4;

/**
 * A reading costs more with each trial. So a live sweep is read less often as it grows, and not at
 * each change of the record, and watching takes the same share of the machine all the way.
 */
export function useSweep(run: string) {
  const live = usePulse().data?.live;
  return useQuery({
    ...reading("get_sweep", { run }),
    staleTime: ({ state }) => (state.data?.run.live ? "static" : 0),
    refetchInterval: ({ state }) => {
      if (!state.data?.run.live) return false;
      const { summary, judgement } = state.data.run;
      const isGoing = live?.some((going) => going.run === summary.id);
      return Math.max(SOONEST_MS, isGoing ? judgement.trials.length * MS_PER_TRIAL : 0);
    },
  });
}
