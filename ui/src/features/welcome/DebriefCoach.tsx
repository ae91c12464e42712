import { call, queries, useCall, useChange } from "@/backend";
import { Button, ErrorNotice, LinkButton } from "@/components";
import type { Finding, RunView } from "@/generated/api";
import { paths } from "@/paths";
import { Coach, isGuided } from "./Coach";

/** Leads a practice run from its findings to their verified fix. */
export function DebriefCoach({ run }: { run: RunView }) {
  const { id, opened, local } = run.summary;
  const practice = opened.practice && local && opened.purpose !== "baseline";
  const read = useCall("run_findings", { run: id }, { enabled: practice });
  if (!practice || !read.data) return null;
  const guided = isGuided(opened.drill);
  const findings = read.data.map((found) => found.finding);
  const open = findings.filter((finding) => finding.state === "open");
  // A re-drill runs as many trials as its finding needs, so take the one that needs most.
  const [fixed] = findings
    .filter((finding) => finding.state === "fixed")
    .sort((a, b) => b.progress.remaining - a.progress.remaining);
  if (open.length > 0) {
    return (
      <Coach
        step={guided && 5}
        title="Every gap is a finding"
        mistake="hypothesis"
        action={<ApplyFix path={opened.path} findings={open} />}
      >
        {guided
          ? "The agent took a lost reply for a failed refund, and paid again. The fix: never repeat a write whose outcome is unknown; save the case and page a person."
          : "This agent has a fixed version. Switch the drill to it, and record that as the fix."}
      </Coach>
    );
  }
  if (fixed) {
    return (
      <Coach
        step={guided && 6}
        title="A fix is only a claim until it is drilled"
        mistake="once"
        action={
          <LinkButton variant="primary" to={paths.checklist({ finding: fixed.id })}>
            Re-drill the fix
          </LinkButton>
        }
      >
        The same fault must fire again, in {fixed.progress.remaining} more clean{" "}
        {fixed.progress.remaining === 1 ? "trial" : "trials"}.
      </Coach>
    );
  }
  const verified = findings.find((finding) => finding.state === "verified");
  if (verified && run.judgement.verdict !== "held") {
    return (
      <Coach
        title="Fixed since"
        action={
          <LinkButton to={paths.finding(verified.id)}>See the fix and its re-drill</LinkButton>
        }
      >
        This run is from before the fix. A later re-drill showed that the fix works.
      </Coach>
    );
  }
  if (verified) {
    return (
      <Coach
        title="Verified. That is the whole loop"
        action={
          <LinkButton variant="primary" to={paths.connect}>
            Connect your own agent
          </LinkButton>
        }
      >
        The same fault fired, and the agent coped every time. Prompts, models and tools keep
        changing, so give each real drill a cadence.
      </Coach>
    );
  }
  if (run.judgement.verdict !== "aborted") return null;
  return (
    <Coach
      title="The stop works"
      action={
        <LinkButton variant="primary" to={paths.checklist({ path: opened.path })}>
          Run it to the end
        </LinkButton>
      }
    >
      A run that is stopped proves nothing about the agent, unless it had already missed a check.
    </Coach>
  );
}

function ApplyFix({ path, findings }: { path: string; findings: Finding[] }) {
  const apply = useChange({
    async mutationFn() {
      const [finding = "", ...also] = findings.map((listed) => listed.id);
      await call("apply_practice_fix", { path });
      await call("record_fix", { finding, also, note: "Switched to the fixed practice agent." });
    },
    onSettled: () => queries.invalidateQueries(),
  });
  return (
    <>
      <ErrorNotice error={apply.error} />
      <Button variant="primary" busy={apply.isPending} onClick={() => apply.mutate()}>
        Apply the fix
      </Button>
    </>
  );
}
