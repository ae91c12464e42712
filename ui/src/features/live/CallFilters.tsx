import { Select, TextField } from "@/components";
import type { CallQuery } from "@/generated/api";
import styles from "./Live.module.css";

export interface Filters {
  /** `all`, `faulted`, `failed`, or `to:` and a dependency. */
  show: string;
  search: string;
}

export const NO_FILTERS: Filters = { show: "all", search: "" };

export function filterQuery({ show, search }: Filters): CallQuery {
  return {
    dependency: show.startsWith("to:") ? show.slice("to:".length) : undefined,
    faulted: show === "faulted" || undefined,
    failed: show === "failed" || undefined,
    search: search.trim() || undefined,
  };
}

interface CallFiltersProps {
  lanes: string[];
  filters: Filters;
  onChange: (filters: Filters) => void;
}

export function CallFilters({ lanes, filters, onChange }: CallFiltersProps) {
  const options = [
    { value: "all", label: "All calls" },
    { value: "faulted", label: "Faulted calls" },
    { value: "failed", label: "Failed calls" },
    ...lanes.map((lane) => ({ value: `to:${lane}`, label: `Calls to ${lane}` })),
  ];
  return (
    <div className={styles.filters}>
      <Select
        label="Show"
        hideLabel
        options={options}
        value={filters.show}
        onChange={(show) => onChange({ ...filters, show })}
      />
      <TextField
        label="Search calls"
        hideLabel
        type="search"
        placeholder="Search calls"
        value={filters.search}
        onChange={(search) => onChange({ ...filters, search })}
      />
    </div>
  );
}
