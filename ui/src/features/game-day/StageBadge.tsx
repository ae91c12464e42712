import { Badge } from "@/components";
import type { DayStage } from "@/generated/api";

export function StageBadge({ stage, missed }: { stage: DayStage; missed: boolean }) {
  if (missed) return <Badge tone="warn">Missed</Badge>;
  if (stage === "planned") return <Badge>Planned</Badge>;
  if (stage === "ended") return <Badge tone="good">Done</Badge>;
  if (stage === "cancelled") return <Badge tone="warn">Cancelled</Badge>;
  return <Badge tone="accent">Under way</Badge>;
}
