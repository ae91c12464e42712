import { useState } from "react";
import { useCall } from "@/backend";
import { Card, LinkButton, Row, Select } from "@/components";
import { paths } from "@/paths";
import { BUDGETS } from "./choices";

/** After a healthy baseline of a drill with no faults. */
export function SweepOffer({ run, isNext }: { run: string; isNext?: boolean }) {
  const offer = useCall("offer_sweep", { run }).data;
  const [budget, setBudget] = useState("10m");
  if (!offer) return null;
  return (
    <Card title="Let Drillbook search for the failure">
      <p>
        A sweep breaks each of these calls in every way that suits it, riskiest first, and writes a
        drill for each harm that it finds.
      </p>
      <p className="muted">{offer.estimate}</p>
      <Row>
        <Select label="How long" hideLabel options={BUDGETS} value={budget} onChange={setBudget} />
        <LinkButton
          variant={isNext ? "primary" : "plain"}
          to={paths.checklist({ path: offer.path, sweep: budget })}
        >
          Sweep for failures
        </LinkButton>
      </Row>
    </Card>
  );
}
