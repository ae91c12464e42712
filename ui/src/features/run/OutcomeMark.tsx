import { Check, CircleHelp, Ellipsis, Minus, X } from "lucide-react";
import type { Tone } from "@/components";
import type { Outcome } from "@/generated/api";
import styles from "./OutcomeMark.module.css";

/** A check's outcome, or that its trial did not count. */
export type Mark = Outcome | "uncounted";

export const MARKS = {
  met: { tone: "good", Icon: Check, word: "Met" },
  missed: { tone: "bad", Icon: X, word: "Missed" },
  undecided: { tone: "warn", Icon: CircleHelp, word: "Undecided" },
  waiting: { tone: "neutral", Icon: Ellipsis, word: "Waiting" },
  uncounted: { tone: "neutral", Icon: Minus, word: "Not counted" },
} satisfies Record<Mark, { tone: Tone; Icon: unknown; word: string }>;

export function OutcomeMark({ mark, of }: { mark: Mark; of?: string }) {
  const { tone, Icon, word } = MARKS[mark];
  const name = of ? `${of}: ${word.toLowerCase()}` : word;
  return (
    <span className={styles.mark} data-tone={tone} role="img" aria-label={name} title={name}>
      <Icon strokeWidth={3} />
    </span>
  );
}
