import { useQueries } from "@tanstack/react-query";
import { reading } from "@/backend";
import type { CallQuery, CallRow, CallRows } from "@/generated/api";

export const PAGE = 100;

export function pageOf(run: string, query: CallQuery, page: number) {
  // Pages are let go soon after they scroll away, so memory does not grow with the run.
  const options = reading("list_calls_in_words", {
    run,
    query: { ...query, offset: page * PAGE, limit: PAGE },
  });
  // The last answer stands in while a filter or the replay moves, but never for another pass.
  const placeholderData = (last?: CallRows) =>
    last?.calls.every((call) => call.pass === query.pass) ? last : undefined;
  return { ...options, gcTime: 5000, placeholderData };
}

/** Looks up the calls at these places in the list, reading only the pages that hold them. */
export function useCallsAt(run: string, query: CallQuery, places: number[], first: CallRow[]) {
  const pages = [...new Set(places.map((place) => Math.floor(place / PAGE)))].filter(
    (page) => page > 0,
  );
  const read = useQueries({
    queries: pages.map((page) => ({ ...pageOf(run, query, page), placeholderData: undefined })),
  });
  return (place: number): CallRow | undefined => {
    if (place < PAGE) return first[place];
    return read[pages.indexOf(Math.floor(place / PAGE))]?.data?.calls[place % PAGE];
  };
}
