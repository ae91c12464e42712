import { Check, X } from "lucide-react";
import { Badge, Table } from "@/components";
import type { ItemDebrief } from "@/generated/api";

/** What each person said before the fault, beside what happened. */
export function RoomCalls({ debrief: { calls, verdict } }: { debrief: ItemDebrief }) {
  if (!calls.length) return <p className="muted">Nobody voted on this drill.</p>;
  const happened = verdict === "held" ? "It held" : "It broke";
  return (
    <Table label="The room's votes" columns={["Who", "Said", "How sure", "What happened"]}>
      {calls.map(({ by, holds, percent, right }) => (
        <tr key={by}>
          <td>{by}</td>
          <td>{holds ? "It will hold" : "It will break"}</td>
          <td className="number">{percent}%</td>
          <td>
            {right === null ? (
              <Badge>{whyNotScored(verdict)}</Badge>
            ) : (
              <Badge tone={right ? "good" : "warn"}>
                {right ? <Check /> : <X />}
                {happened}: {right ? "guessed right" : "guessed wrong"}
              </Badge>
            )}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function whyNotScored(verdict: ItemDebrief["verdict"]): string {
  if (verdict === null) return "Not scored yet: the run has no verdict";
  return `Not scored: the run was ${verdict === "aborted" ? "stopped" : "inconclusive"}`;
}
