import type { FindingFilter, FindingOrder, FindingState } from "@/generated/api";
import { SEVERITIES } from "./words";

export const VIEWS = [
  { value: "todo", label: "To do", states: ["open", "fixed"] },
  { value: "fixed", label: "Awaiting re-drill", states: ["fixed"] },
  { value: "verified", label: "Verified", states: ["verified"] },
  { value: "aside", label: "Accepted or retired", states: ["accepted", "retired"] },
  { value: "all", label: "All", states: ["open", "fixed", "verified", "accepted", "retired"] },
] satisfies { value: string; label: string; states: FindingState[] }[];

export const ORDERS: { value: FindingOrder; label: string }[] = [
  { value: "priority", label: "Most pressing first" },
  { value: "due", label: "Soonest due first" },
  { value: "newest", label: "Newest first" },
  { value: "oldest", label: "Oldest first" },
  { value: "drill", label: "By drill" },
];

/** Filters that only a link from another screen sets, each in words. */
export const LINKED: Record<string, (value: string) => string> = {
  team: (name) => `Team ${name || "with no owner"}`,
  min_days: (days) => `At least ${days} days old`,
  max_days: (days) => `At most ${days} days old`,
  overdue: () => "Overdue",
  practice: () => "No practice",
};

/** The filter is kept in the address, so that a figure can link to the findings behind it. */
export function filterOf(params: URLSearchParams): FindingFilter {
  const text = (name: string) => params.get(name) ?? undefined;
  const number = (name: string) => (params.has(name) ? Number(params.get(name)) : undefined);
  return {
    states: VIEWS.find((view) => view.value === (text("view") ?? "todo"))?.states,
    severity: SEVERITIES.find((severity) => severity.value === text("severity"))?.value,
    sort: ORDERS.find((order) => order.value === text("sort"))?.value,
    drill: text("drill"),
    team: text("team"),
    agent: text("agent"),
    owner: text("owner"),
    search: text("search"),
    since: text("since"),
    until: text("until"),
    min_days: number("min_days"),
    max_days: number("max_days"),
    overdue: params.has("overdue") || undefined,
    practice: params.has("practice") ? false : undefined,
  };
}
