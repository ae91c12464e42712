import { useState } from "react";
import { useCall } from "@/backend";
import { Button, Dialog, Facts, Loaded, Row, Stack } from "@/components";
import { day } from "@/format";
import type { DrillStanding } from "@/generated/api";
import { ArchiveDialog } from "../drills/DrillActions";
import { Conditions } from "./Conditions";

interface DrillDialogProps {
  drill: DrillStanding;
  onClose: () => void;
}

/** One drill's cadence in figures, and what it still needs for production. */
export function DrillDialog({ drill, onClose }: DrillDialogProps) {
  const [archiving, setArchiving] = useState(false);
  const { due, kept, missed, observed_runs, unattended_runs } = drill.schedule;
  if (archiving) return <ArchiveDialog drill={drill} onClose={onClose} />;
  return (
    <Dialog title={drill.title} onClose={onClose} wide>
      <Stack>
        <Facts
          facts={[
            ["Next due", due && day(due)],
            ["Cadence, 12 weeks", due && `${kept} kept, ${missed} missed`],
            ["Conclusive runs", `${observed_runs} observed, ${unattended_runs} unattended`],
          ]}
        />
        <h3>To run in production</h3>
        {drill.path ? (
          <Readiness path={drill.path} />
        ) : (
          <p className="muted">
            Open the folder that holds this drill's file to see each condition.
          </p>
        )}
        <Row justify="end">
          <Button onClick={() => setArchiving(true)}>Archive the drill…</Button>
        </Row>
      </Stack>
    </Dialog>
  );
}

function Readiness({ path }: { path: string }) {
  return (
    <Loaded query={useCall("production_readiness", { path })}>
      {({ conditions }) => (
        <>
          <Conditions
            conditions={conditions.filter(
              (condition) => condition.need !== "approver" && condition.need !== "observer",
            )}
          />
          <p className="muted small">
            On the day, an approver other than the facilitator signs, and an observer checks in.
          </p>
        </>
      )}
    </Loaded>
  );
}
