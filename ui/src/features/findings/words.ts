import type { Finding, Severity } from "@/generated/api";

export const SEVERITIES: { value: Severity; label: string }[] = [
  { value: "critical", label: "Critical" },
  { value: "high", label: "High" },
  { value: "medium", label: "Medium" },
  { value: "low", label: "Low" },
];

/** A day with no time, which must read the same in every zone. */
export function day(iso: string): string {
  return new Date(iso).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
}

export function needsWork({ state }: Finding): boolean {
  return state === "open" || state === "fixed";
}
