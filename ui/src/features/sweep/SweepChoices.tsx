import { useNavigate } from "react-router";
import { Card, Checkbox, Row, Select } from "@/components";
import type { ChecklistView, SweepScope } from "@/generated/api";
import { BUDGETS, budgetOf, checklistFor, EXTRAS } from "./choices";

/** An unlock covers one scope, so each choice has a checklist of its own. */
export function SweepChoices({
  checklist,
  scope,
}: {
  checklist: ChecklistView;
  scope: SweepScope;
}) {
  const navigate = useNavigate();
  const choose = (change: Partial<SweepScope>) =>
    void navigate(checklistFor(checklist.path, { ...scope, ...change }), { replace: true });
  const budget = budgetOf(scope);
  const isOffered = BUDGETS.some(({ value }) => value === budget);
  const resumes = Boolean(checklist.view.drill.agent.resume);
  return (
    <Card
      title="What to sweep"
      actions={<span className="muted small">A change here begins the checklist again.</span>}
    >
      <Row gap={4}>
        <Select
          label="How long"
          hideLabel
          options={
            isOffered ? BUDGETS : [{ value: budget, label: `At most ${budget}` }, ...BUDGETS]
          }
          value={budget}
          onChange={(chosen) => choose({ budget: chosen })}
        />
        {EXTRAS.map(({ label, kinds }) => {
          const others = scope.kinds.filter((kind) => !kinds.includes(kind));
          return (
            <Checkbox
              key={label}
              label={label}
              checked={others.length < scope.kinds.length}
              disabled={resumes && kinds.includes("crash-agent")}
              onChange={(isOn) => choose({ kinds: isOn ? [...others, ...kinds] : others })}
            />
          );
        })}
        <Checkbox
          label="Try every pair (far slower)"
          checked={scope.every_pair}
          onChange={(isOn) => choose({ every_pair: isOn })}
        />
      </Row>
    </Card>
  );
}
