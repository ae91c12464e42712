import type { Finding, Severity } from "@/generated/api";

export const SEVERITIES: { value: Severity; label: string }[] = [
  { value: "critical", label: "Critical" },
  { value: "high", label: "High" },
  { value: "medium", label: "Medium" },
  { value: "low", label: "Low" },
];

export function needsWork({ state }: Finding): boolean {
  return state === "open" || state === "fixed";
}
