import { Badge } from "@/components";
import { day, label } from "@/format";
import type { Finding } from "@/generated/api";
import { needsWork } from "./words";

const STATES = {
  open: ["bad", "Open"],
  fixed: ["accent", "Fixed, awaiting re-drill"],
  verified: ["good", "Verified"],
  accepted: ["warn", "Accepted risk"],
  retired: ["neutral", "Retired"],
} as const;

export function StateBadge({ finding }: { finding: Finding }) {
  const [tone, words] = STATES[finding.state];
  const regressed = finding.state === "open" && finding.regressed;
  return <Badge tone={tone}>{regressed ? "Open: regression" : words}</Badge>;
}

export function SeverityBadge({ finding: { severity } }: { finding: Finding }) {
  return severity === "critical" ? <Badge tone="bad">Critical</Badge> : label(severity);
}

export function Due({ finding }: { finding: Finding }) {
  if (finding.accepted_until) return `Accepted until ${day(finding.accepted_until)}`;
  if (!needsWork(finding)) return "–";
  return finding.overdue ? <Badge tone="bad">Overdue: {day(finding.due)}</Badge> : day(finding.due);
}
