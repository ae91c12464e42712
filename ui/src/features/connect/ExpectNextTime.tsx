import { Check, ListPlus } from "lucide-react";
import { useAction } from "@/backend";
import { Button, ErrorNotice } from "@/components";
import type { RunView } from "@/generated/api";

/** Adds the expectation that would catch a surprise to the drill file. */
export function ExpectNextTime({ run, surprise }: { run: RunView; surprise: number }) {
  const add = useAction("expect_next_time");
  if (!run.summary.local || !run.judgement.surprises[surprise]?.expectation) return null;
  if (add.data)
    return (
      <span role="status" className="small">
        <Check /> The drill now expects: {add.data}
      </span>
    );
  return (
    <>
      <Button
        size="small"
        busy={add.isPending}
        onClick={() => add.mutate({ run: run.summary.id, surprise })}
      >
        <ListPlus />
        Check for it next time
      </Button>
      <ErrorNotice error={add.error} />
    </>
  );
}
