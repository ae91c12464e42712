import { plural } from "@/format";
import type { ProgramScope } from "@/generated/api";
import { paths } from "@/paths";

/** The findings behind a figure. Like the figure, they leave practice out. */
export function findingsOf(scope: ProgramScope, more?: Record<string, string | number | null>) {
  return paths.findingsWhere({ ...scope, practice: "no", ...more });
}

export function runsOf(scope: ProgramScope, observed: "yes" | "no") {
  return paths.runs({ ...scope, observed });
}

/** The drills or deadlines behind a figure. */
export function countedIn(scope: ProgramScope, counted: "cadence" | "kept" | "missed") {
  return paths.programOf({ ...scope, counted });
}

export function days(span: number | null): string {
  if (span === null) return "–";
  return span < 1 ? "Under a day" : plural(Math.round(span), "day");
}
