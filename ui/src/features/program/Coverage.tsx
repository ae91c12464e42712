import { Fragment } from "react";
import { Link } from "react-router";
import { Badge, Card, Table } from "@/components";
import { count, label } from "@/format";
import type { CoverageRow, Status } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./Program.module.css";
import { useFirst } from "./useFirst";

const TONES = { held: "good", stale: "warn", incomplete: "neutral", broke: "bad" } as const;

export function Coverage({ program: { coverage, families } }: { program: Status }) {
  const [shown, more] = useFirst(coverage, 8, "dependencies");
  if (shown.length === 0) return null;
  const rows = coverage.flatMap((row) => [row, ...row.tools]);
  const cells = rows.flatMap((row) => row.cells);
  const onlySwept = rows.flatMap((row) =>
    row.swept.filter((swept, index) => swept && !row.cells[index]),
  ).length;
  return (
    <Card
      title="What has never been drilled"
      actions={
        <span className="muted small">
          {count(cells.filter((cell) => !cell).length)} of {count(cells.length)} never drilled
          {onlySwept > 0 && `, of which ${count(onlySwept)} were swept, in whole or in part`}.
          Stale: it held, but longer ago than its cadence.
        </span>
      }
    >
      <Table
        label="Dependencies and kinds of fault"
        columns={["Dependency", "Agent", ...families.map(label)]}
      >
        {shown.map(({ agent, dependency, cells, swept, tools }) => (
          <Fragment key={`${agent} ${dependency}`}>
            <tr>
              <th scope="row">
                <code>{dependency}</code>
              </th>
              <td>{agent}</td>
              <Cells cells={cells} swept={swept} />
            </tr>
            {tools.map(({ tool, cells, swept }) => (
              <tr key={tool}>
                <th scope="row" colSpan={2} className={styles.tool}>
                  <code>
                    {dependency}.{tool}
                  </code>
                </th>
                <Cells cells={cells} swept={swept} />
              </tr>
            ))}
          </Fragment>
        ))}
      </Table>
      <p className="muted small">
        A dependency's row counts every fault on it. A tool's row counts those aimed at it by name.
      </p>
      {more}
    </Card>
  );
}

function Cells({ cells, swept }: Pick<CoverageRow, "cells" | "swept">) {
  return cells.map((cell, index) => (
    <td key={index}>
      {cell ? (
        <Link className={styles.cell} to={paths.debrief(cell.run)}>
          <Badge tone={TONES[cell.state]}>{label(cell.state)}</Badge>
        </Link>
      ) : (
        <Badge>Never</Badge>
      )}
      {swept[index] && (
        <Link className={`${styles.swept} small`} to={paths.sweep(swept[index].run)}>
          Sweep {swept[index].state}
        </Link>
      )}
    </td>
  ));
}
