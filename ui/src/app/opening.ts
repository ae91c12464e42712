import { queries, reading } from "@/backend";
import { paths } from "@/paths";

/** The stop must come into view whatever state the record is in. */
const PATIENCE_MS = 600;

/** Reads what the first screen shows, so that the window paints once, and not once for each answer. */
export function prepareFirstScreen(): Promise<unknown> {
  const ready = Promise.allSettled([
    chooseScreen(),
    queries.prefetchQuery(reading("pulse", null)),
    queries.prefetchQuery(reading("count_findings", null)),
    document.fonts.load(`1em ${getComputedStyle(document.body).fontFamily}`),
  ]);
  return Promise.race([ready, new Promise((done) => setTimeout(done, PATIENCE_MS))]);
}

async function chooseScreen() {
  const screen = await queries.fetchQuery(reading("first_screen", null));
  if (location.hash.slice(2)) return;
  location.replace(`#${paths[screen]}`);
  if (screen !== "program") return;
  // Or the screen would ask again as it appears.
  queries.setQueryDefaults(["get_status"], { staleTime: 2000 });
  await queries.prefetchQuery(reading("get_status", {}));
}
