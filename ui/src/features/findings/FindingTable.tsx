import { Link } from "react-router";
import { Row, Sentence, Stack, Table } from "@/components";
import { plural } from "@/format";
import type { Finding, FindingProblem } from "@/generated/api";
import { paths } from "@/paths";
import { Due, SeverityBadge, StateBadge } from "./Badges";
import { TrialMarks } from "./Journey";
import { NextAction } from "./NextAction";
import { SameFault } from "./SameFault";

const COLUMNS = ["What went wrong", "Severity", "Owner", "Age", "Due", "State", ""];

/** A row for each problem, which its most pressing finding speaks for. */
export function FindingTable({ problems }: { problems: FindingProblem[] }) {
  return (
    <Table label="Findings" columns={COLUMNS}>
      {problems.map(
        ({ id, findings: [finding, ...others] }) =>
          finding && (
            <tr key={id}>
              <th scope="row">
                <Link to={paths.finding(finding.id)}>
                  <Sentence>{finding.title}</Sentence>
                </Link>
                <div style={{ fontWeight: "normal" }}>
                  {finding.source !== "note" && (
                    <p className="muted small">
                      Predicted: <Sentence>{finding.prediction}</Sentence>
                    </p>
                  )}
                  <p className="muted small">
                    {finding.id} · {finding.drill_title}
                    {finding.practice && " · Practice"}
                  </p>
                  <SameFault first={finding} others={others} />
                </div>
              </th>
              <td>
                <SeverityBadge finding={finding} />
              </td>
              <td>{finding.owner ?? "–"}</td>
              <td className="number">
                {finding.age_days === 0 ? "Today" : plural(finding.age_days, "day")}
              </td>
              <td className="number">
                <Due finding={finding} />
              </td>
              <td>
                <Standing finding={finding} />
              </td>
              <td>
                <NextAction finding={finding} />
              </td>
            </tr>
          ),
      )}
    </Table>
  );
}

export function Standing({ finding }: { finding: Finding }) {
  return (
    <Stack gap={1}>
      <StateBadge finding={finding} />
      {finding.state === "fixed" && (
        <Row>
          <TrialMarks finding={finding} />
          <span className="muted small">{plural(finding.progress.remaining, "trial")} to go</span>
        </Row>
      )}
    </Stack>
  );
}
