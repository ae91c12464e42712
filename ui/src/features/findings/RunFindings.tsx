import { useState } from "react";
import { Link } from "react-router";
import { useCall } from "@/backend";
import { Button, Card, ErrorNotice, Row, Sentence, Table } from "@/components";
import type { Finding, RunFinding } from "@/generated/api";
import { paths } from "@/paths";
import { Due } from "./Badges";
import { Standing } from "./FindingTable";
import { NextAction } from "./NextAction";
import { SameFault } from "./SameFault";
import { TriageDialog } from "./TriageDialog";
import { needsWork } from "./words";

/** For a debrief: the findings that a run opened, joined or counted toward. */
export function RunFindings({ run }: { run: string }) {
  const { data: touched = [], error } = useCall("run_findings", { run });
  const [assigning, setAssigning] = useState<Finding | null>(null);
  if (touched.length === 0) return <ErrorNotice error={error} />;
  // A finding joins its problem's row only if the run did the same to it.
  const rowOf = ({ finding, seen, effect }: RunFinding) =>
    [finding.problem, finding.state, seen || effect].join();
  const problems = touched
    .filter((one, place) => touched.findIndex((other) => rowOf(other) === rowOf(one)) === place)
    .map((first) => ({
      ...first,
      others: touched
        .filter((other) => other !== first && rowOf(other) === rowOf(first))
        .map(({ finding }) => finding),
    }));
  return (
    <Card
      title="Findings"
      actions={
        <span className="muted small">Only a re-drill with the same fault can verify a fix.</span>
      }
    >
      <Table label="This run's findings" columns={["Finding", "Owner", "Due", "State", ""]}>
        {problems.map(({ finding, effect, others }) => (
          <tr key={finding.id}>
            <td>
              <Link to={paths.finding(finding.id)}>
                <Sentence>{finding.title}</Sentence>
              </Link>
              <p className="muted small">
                {finding.id} · <Sentence>{effect}</Sentence>
              </p>
              <SameFault first={finding} others={others} />
            </td>
            <td>{finding.owner ?? "Nobody yet"}</td>
            <td className="number">
              <Due finding={finding} />
            </td>
            <td>
              <Standing finding={finding} />
            </td>
            <td>
              <Row justify="end">
                {needsWork(finding) && (
                  <Button size="small" onClick={() => setAssigning(finding)}>
                    Assign
                  </Button>
                )}
                <NextAction finding={finding} />
              </Row>
            </td>
          </tr>
        ))}
      </Table>
      {assigning && <TriageDialog finding={assigning} onClose={() => setAssigning(null)} />}
    </Card>
  );
}
