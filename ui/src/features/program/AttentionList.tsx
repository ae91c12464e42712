import { Link } from "react-router";
import { Badge, Card, LinkButton, Row, Table } from "@/components";
import type { Attention, Status } from "@/generated/api";
import { paths } from "@/paths";
import { findingsOf } from "./links";
import styles from "./Program.module.css";
import { useFirst } from "./useFirst";

const KINDS = {
  drill_overdue: ["bad", "Overdue"],
  finding_overdue: ["bad", "Past due"],
  regression: ["bad", "Regression"],
  redrill_due: ["accent", "Re-drill due"],
  finding_open: ["warn", "Needs a fix"],
  risk_expiring: ["warn", "Risk expires"],
  cadence_not_met: ["neutral", "Not yet run"],
} as const;

export function AttentionList({ program }: { program: Status }) {
  const [shown, more] = useFirst(program.attention, 5, "things");
  if (shown.length === 0) return null;
  return (
    <Card title="Needs attention">
      <Table label="What needs attention" columns={["Drill", "Owner", "Why", ""]}>
        {shown.map((item) => (
          <tr key={`${item.drill} ${item.kind}`}>
            <th scope="row" className={styles.drill}>
              <Link to={paths.runs({ drill: item.drill })}>{item.title}</Link>
            </th>
            <td>{item.team ?? "–"}</td>
            <td>
              <Badge tone={KINDS[item.kind][0]}>{KINDS[item.kind][1]}</Badge> {item.sentence}
            </td>
            <td>
              <Row justify="end">
                <Remedy item={item} />
              </Row>
            </td>
          </tr>
        ))}
      </Table>
      {more}
    </Card>
  );
}

function Remedy({ item: { kind, drill, findings, path } }: { item: Attention }) {
  const [first, second] = findings;
  const view = { redrill_due: "fixed", risk_expiring: "aside" }[kind as string] ?? "todo";
  const [words, to] = second
    ? ["See the findings", findingsOf({}, { drill, view })]
    : first
      ? ["See the finding", paths.finding(first)]
      : ["Begin checklist", path && paths.checklist({ path })];
  return (
    to && (
      <LinkButton size="small" to={to}>
        {words}
      </LinkButton>
    )
  );
}
