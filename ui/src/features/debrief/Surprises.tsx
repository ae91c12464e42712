import { Link } from "react-router";
import { Badge, Card, List, Row, Sentence, Stack } from "@/components";
import { label } from "@/format";
import type { RunView } from "@/generated/api";
import { paths } from "@/paths";
import { ExpectNextTime } from "../connect/ExpectNextTime";
import { RaiseButton } from "../findings/RaiseButton";

export function Surprises({ run }: { run: RunView }) {
  const { surprises, trials } = run.judgement;
  if (surprises.length === 0) return null;
  return (
    <Card
      title="Surprises"
      actions={
        <span className="muted small">
          Seen whether or not anyone predicted them. They do not change the verdict.
        </span>
      }
    >
      <List>
        {surprises.map((surprise, index) => (
          <li key={`${surprise.kind} ${surprise.tool}`}>
            <Stack gap={1}>
              <Row justify="space-between">
                <h3>{label(surprise.kind)}</h3>
                <Row>
                  {surprise.welcome && <Badge tone="good">The prediction asks for this</Badge>}
                  <ExpectNextTime run={run} surprise={index} />
                  <RaiseButton run={run.summary.id} surprise={index} />
                </Row>
              </Row>
              <p>
                <Sentence>{surprise.sentence}</Sentence>{" "}
                <Link
                  className="small number"
                  to={paths.live(run.summary.id, {
                    pass: surprise.passes[0],
                    call: surprise.calls[0],
                  })}
                >
                  Seen in {surprise.passes.length} of {trials.length}
                </Link>
              </p>
            </Stack>
          </li>
        ))}
      </List>
    </Card>
  );
}
