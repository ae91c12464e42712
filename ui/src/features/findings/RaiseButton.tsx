import { useAction, useCall } from "@/backend";
import { Button, ErrorNotice, LinkButton } from "@/components";
import type { RunFinding } from "@/generated/api";
import { paths } from "@/paths";

interface RaiseProps {
  run: string;
  /** Give one: the surprise's place among the run's, or an observer's note. */
  surprise?: number;
  note?: { by: string; text: string };
}

/** Turns a surprise or a note into a finding, and then leads to it. */
export function RaiseButton({ run, surprise, note }: RaiseProps) {
  const raise = useAction("raise_finding");
  const isThisOne = (found: RunFinding) =>
    note
      ? found.finding.source === "note" &&
        found.finding.evidence.some((seen) => seen.happened === note.text.trim())
      : found.surprise === surprise;
  const raised = useCall("run_findings", { run }).data?.find(isThisOne)?.finding ?? raise.data;
  if (raised) {
    return (
      <LinkButton size="small" variant="quiet" to={paths.finding(raised.id)}>
        Finding {raised.id}
      </LinkButton>
    );
  }
  return (
    <>
      <Button
        size="small"
        busy={raise.isPending}
        onClick={() => raise.mutate({ run, surprise, note: note?.text, by: note?.by })}
      >
        Make it a finding
      </Button>
      <ErrorNotice error={raise.error} />
    </>
  );
}
