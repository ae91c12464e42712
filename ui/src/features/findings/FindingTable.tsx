import { Link } from "react-router";
import { Row, Sentence, Stack, Table } from "@/components";
import { plural } from "@/format";
import type { Finding } from "@/generated/api";
import { paths } from "@/paths";
import { Due, SeverityBadge, StateBadge } from "./Badges";
import { TrialMarks } from "./Journey";
import { NextAction } from "./NextAction";

export function FindingTable({ findings }: { findings: Finding[] }) {
  return (
    <Table label="Findings" columns={["Finding", "Severity", "Owner", "Due", "State", ""]}>
      {findings.map((finding) => (
        <tr key={finding.id}>
          <th scope="row">
            <Link to={paths.finding(finding.id)}>
              <Sentence>{finding.title}</Sentence>
            </Link>
            <p className="muted small" style={{ fontWeight: "normal" }}>
              {finding.id} · {finding.drill_title}
              {finding.practice && " · Practice"}
              {finding.source === "prediction" && ` · Seen: ${finding.evidence.at(-1)?.happened}`}
            </p>
          </th>
          <td>
            <SeverityBadge finding={finding} />
          </td>
          <td>{finding.owner ?? "–"}</td>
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
      ))}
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
