import type { FaultKind, SweepOptions, SweepScope } from "@/generated/api";
import { paths } from "@/paths";

const WHOLE = "whole";

export const BUDGETS = [
  { value: "10m", label: "At most 10 minutes" },
  { value: "1h", label: "At most an hour" },
  { value: WHOLE, label: "Until all is tried" },
];

/** The faults that a sweep tries only when asked. */
export const EXTRAS: { label: string; kinds: FaultKind[] }[] = [
  { label: "Kill the agent and start it again", kinds: ["crash-agent"] },
  { label: "Deliver a request twice", kinds: ["duplicate"] },
  { label: "Make tools lie", kinds: ["replace", "set-field", "stale"] },
];

const extrasAmong = (kinds: string[]) =>
  EXTRAS.flatMap((extra) => extra.kinds).filter((kind) => kinds.includes(kind));

export const budgetOf = (scope: SweepScope) => scope.budget ?? WHOLE;

/** The checklist of a sweep with this scope's choices. */
export function checklistFor(path: string, scope: SweepScope): string {
  const also = extrasAmong(scope.kinds).join(",") || undefined;
  const pairs = scope.every_pair ? "all" : undefined;
  return paths.checklist({ path, sweep: budgetOf(scope), also, pairs });
}

/** What a checklist's address asks for, if that is a sweep. */
export function optionsIn(params: URLSearchParams): SweepOptions | undefined {
  const budget = params.get("sweep");
  if (budget === null) return undefined;
  return {
    budget: budget === WHOLE ? undefined : budget,
    also: extrasAmong(params.get("also")?.split(",") ?? []),
    every_pair: params.get("pairs") === "all",
  };
}
