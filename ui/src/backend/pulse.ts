import { type Query, useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { queries, reading } from "./hooks";

/** What is live now, in any process. */
export function usePulse() {
  return useQuery(reading("pulse", null));
}

/** Takes the pulse, and reads the screen's data again when it changes. The frame calls this once. */
export function useHeartbeat() {
  const { data } = useQuery({
    ...reading("pulse", null),
    refetchInterval: ({ state }) => (state.data?.live.length ? 200 : 500),
  });
  const last = useRef(data);
  useEffect(() => {
    if (last.current && last.current !== data) void refresh();
    last.current = data;
  }, [data]);
  useEffect(() => {
    addEventListener("engine-changed", refresh);
    return () => removeEventListener("engine-changed", refresh);
  }, []);
}

const SCREEN = { predicate: ({ queryKey }: Query) => queryKey[0] !== "pulse" };
let refreshing = false;
let again = false;

// One round at a time: restarting reads at each change would starve them during a busy run.
async function refresh() {
  again = true;
  if (refreshing) return;
  refreshing = true;
  while (again) {
    // A read that is under way may have begun before the change.
    again = queries.isFetching(SCREEN) > 0;
    await queries.invalidateQueries(SCREEN, { cancelRefetch: false });
  }
  refreshing = false;
}
