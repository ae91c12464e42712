import { createSearchParams } from "react-router";

type Query = Record<string, string | number | null | undefined>;

function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([key, value]): [string, string][] =>
    value == null ? [] : [[key, String(value)]],
  );
  return given.length ? `${path}?${createSearchParams(given).toString()}` : path;
}

const id = encodeURIComponent;

/** Where each screen is, so that screens link to each other without importing each other. */
export const paths = {
  program: "/program",
  programOf: (scope: Query) => withQuery("/program", scope),
  gameDays: "/game-days",
  gameDay: (day: string) => `/game-days/${id(day)}`,
  planGameDay: (day?: string) => `/game-days/plan${day ? `/${id(day)}` : ""}`,
  drills: "/drills",
  editDrill: (path: string) => withQuery("/drills/edit", { path }),
  connect: "/connect",
  /** The drills that a run's baseline suggests. */
  proposals: (run: string) => withQuery("/connect", { run }),
  /**
   * The checklist of a drill file or a finding's re-drill. `sweep` is a budget, or `whole`, and
   * `also` and `pairs` widen that sweep.
   */
  checklist: (
    query: (
      { path: string; sweep?: string; also?: string; pairs?: "all" } | { finding: string }
    ) & {
      day?: string | null;
    },
  ) => withQuery("/checklist", query),
  runs: (filter?: Query) => withQuery("/runs", filter),
  /** A run's timeline, live or replayed. */
  live: (run: string, query?: { pass?: number; call?: number }) =>
    withQuery(`/runs/${id(run)}/live`, query),
  debrief: (run: string) => `/runs/${id(run)}`,
  /** A sweep's grid, or one of its passes. */
  sweep: (run: string, query?: Query) => withQuery(`/runs/${id(run)}/sweep`, query),
  findings: "/findings",
  findingsWhere: (filter: Query) => withQuery("/findings", filter),
  finding: (finding: string) => `/findings/${id(finding)}`,
  incidents: "/incidents",
  share: "/share",
  learn: "/learn",
};
