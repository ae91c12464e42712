import { Check, Plus } from "lucide-react";
import { Link } from "react-router";
import { useAction } from "@/backend";
import { Button, Card, ErrorNotice, List, Notice, Row, Sentence, Stack } from "@/components";
import type { BlindSpot, Remedy, RunView } from "@/generated/api";
import { paths } from "@/paths";

/** What a run could not see, with the keys that would settle each thing. */
export function BlindSpots({ run, spots }: { run: RunView; spots: BlindSpot[] }) {
  if (spots.length === 0) return null;
  return (
    <Card
      title="What Drillbook could not see"
      actions={<span className="muted small">What was not seen never counts as held.</span>}
    >
      <List>
        {spots.map((spot) => (
          <li key={`${spot.kind} ${spot.target}`}>
            <Spot run={run} spot={spot} />
          </li>
        ))}
      </List>
    </Card>
  );
}

/** What the baseline showed would blind the trials, while there is still time to stop. */
export function EarlyWarning({ run }: { run: RunView }) {
  const spots = run.judgement.baseline?.blind_spots ?? [];
  const blinding = spots.filter((spot) => spot.expectations.length > 0);
  if (blinding.length === 0) return null;
  return (
    <Notice tone="warn" title="The baseline shows that a check may be left undecided">
      {blinding.map((spot) => (
        <p key={`${spot.kind} ${spot.target}`}>
          <Sentence>{spot.message}</Sentence>
        </p>
      ))}
    </Notice>
  );
}

function Spot({ run, spot }: { run: RunView; spot: BlindSpot }) {
  const [pass, call] = [spot.passes[0], spot.calls[0]];
  const reach = pass === 0 ? "May leave undecided" : "Leaves undecided";
  return (
    <Stack gap={1}>
      <p>
        <Sentence>{spot.message}</Sentence>{" "}
        {call !== undefined && (
          <Link className="small" to={paths.live(run.summary.id, { pass, call })}>
            See the call
          </Link>
        )}
      </p>
      {spot.expectations.map((index) => (
        <p key={index} className="muted small">
          {reach}: <Sentence>{run.predictions[index] ?? ""}</Sentence>
        </p>
      ))}
      {spot.expectations.length === 0 && run.summary.opened.purpose !== "sweep" && (
        <p className="muted small">No check depends on it.</p>
      )}
      {run.summary.local && <Remedies path={run.summary.opened.path} remedies={spot.remedies} />}
    </Stack>
  );
}

/** Only the team knows which of them is true, so each is offered as a statement. */
function Remedies({ path, remedies }: { path: string; remedies: Remedy[] }) {
  const apply = useAction("apply_remedy");
  if (remedies.length === 0) return null;
  if (apply.isSuccess)
    return (
      <p role="status" className="small">
        <Check /> The drill now says: {apply.variables.remedy.says}. Run it again for a verdict.
      </p>
    );
  return (
    <>
      <Row>
        <span className="muted small">Add to the drill, if it is true:</span>
        {remedies.map((remedy) => (
          <Button
            key={remedy.says}
            size="small"
            busy={apply.isPending}
            onClick={() => apply.mutate({ path, remedy })}
          >
            <Plus />
            {remedy.says}
          </Button>
        ))}
      </Row>
      <ErrorNotice error={apply.error} />
    </>
  );
}
