import { call, queries, reading } from "@/backend";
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

/** Opens where the team is: its program, its drills, or on first launch the guided practice. */
async function chooseScreen() {
  // If the record cannot be read, the program's screen says why.
  const screen = await call("first_screen", null).catch(() => "program" as const);
  // The shell or the reader may have chosen already.
  if (location.hash.slice(2)) return;
  location.replace(`#${paths[screen]}`);
  if (screen !== "program") return;
  // Or the screen would ask again as it appears.
  queries.setQueryDefaults(["get_status"], { staleTime: 2000 });
  await queries.prefetchQuery(reading("get_status", {}));
}
