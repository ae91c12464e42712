import { Check, CircleHelp, CircleStop, Radio, X } from "lucide-react";
import type { Verdict } from "@/generated/api";
import { Badge } from "./Badge";

const LOOKS = {
  held: { tone: "good", Icon: Check, word: "Prediction held" },
  broken: { tone: "bad", Icon: X, word: "Prediction broken" },
  inconclusive: { tone: "warn", Icon: CircleHelp, word: "Inconclusive" },
  aborted: { tone: "neutral", Icon: CircleStop, word: "Aborted" },
  live: { tone: "accent", Icon: Radio, word: "Live" },
} as const;

/** A run with no verdict yet is live. */
export function VerdictBadge({ verdict }: { verdict: Verdict | null | undefined }) {
  const { tone, Icon, word } = LOOKS[verdict ?? "live"];
  return (
    <Badge tone={tone}>
      <Icon />
      {word}
    </Badge>
  );
}
