import { useState } from "react";
import { Button, LinkButton } from "@/components";
import type { Finding } from "@/generated/api";
import { paths } from "@/paths";
import { FixDialog } from "./FixDialog";

/** The one thing that takes a finding a step on, for a row or a card. */
export function NextAction({ finding }: { finding: Finding }) {
  const [fixing, setFixing] = useState(false);
  const { id, problem, state, unanswered, unapproved } = finding;
  if (state === "fixed") {
    const awaited = unanswered.length > 0 ? "Answer" : unapproved.length > 0 && "Review";
    return (
      <LinkButton
        size="small"
        to={awaited ? paths.finding(id) : paths.checklist({ finding: problem })}
      >
        {awaited || "Re-drill"}
      </LinkButton>
    );
  }
  if (state !== "open") return null;
  return (
    <>
      <Button size="small" onClick={() => setFixing(true)}>
        Record a fix
      </Button>
      {fixing && <FixDialog finding={finding} onClose={() => setFixing(false)} />}
    </>
  );
}
