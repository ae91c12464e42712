import { Fragment } from "react";
import { Link } from "react-router";
import { Badge, Card, Table } from "@/components";
import { count, label } from "@/format";
import type { CoverageRow, Status } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./Program.module.css";
import { useFirst } from "./useFirst";

const TONES = { held: "good", stale: "warn", broke: "bad" } as const;

export function Coverage({ program: { coverage, families } }: { program: Status }) {
  const [shown, more] = useFirst(coverage, 8, "dependencies");
  if (shown.length === 0) return null;
  const cells = coverage.flatMap((row) => [row, ...row.tools]).flatMap((row) => row.cells);
  return (
    <Card
      title="What has never been drilled"
      actions={
        <span className="muted small">
          {count(cells.filter((cell) => !cell).length)} of {count(cells.length)} never drilled.
          Stale: it held, but longer ago than its cadence.
        </span>
      }
    >
      <Table
        label="Dependencies and kinds of fault"
        columns={["Dependency", "Agent", ...families.map(label)]}
      >
        {shown.map(({ agent, dependency, cells, tools }) => (
          <Fragment key={`${agent} ${dependency}`}>
            <tr>
              <th scope="row">
                <code>{dependency}</code>
              </th>
              <td>{agent}</td>
              <Cells cells={cells} />
            </tr>
            {tools.map(({ tool, cells }) => (
              <tr key={tool}>
                <th scope="row" colSpan={2} className={styles.tool}>
                  <code>
                    {dependency}.{tool}
                  </code>
                </th>
                <Cells cells={cells} />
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

function Cells({ cells }: Pick<CoverageRow, "cells">) {
  return cells.map((cell, index) => (
    <td key={index}>
      {cell ? (
        <Link className={styles.cell} to={paths.debrief(cell.run)}>
          <Badge tone={TONES[cell.state]}>{label(cell.state)}</Badge>
        </Link>
      ) : (
        <Badge>Never</Badge>
      )}
    </td>
  ));
}
