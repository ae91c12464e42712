import { Link } from "react-router";
import { Card, Row, Sentence } from "@/components";
import { label } from "@/format";
import type { FaultKind, SweepView } from "@/generated/api";
import { paths } from "@/paths";
import { useFirst } from "../program/useFirst";
import { type Branch, branchesOf, type Cell, STATES } from "./cells";
import styles from "./Sweep.module.css";

const BRANCHES_SHOWN_FIRST = 8;

export function SweepGrid({ sweep }: { sweep: SweepView }) {
  const [branches, more] = useFirst(branchesOf(sweep), BRANCHES_SHOWN_FIRST, "groups of calls");
  const planned = new Set(sweep.cells.map((cell) => cell.inject));
  const kinds = sweep.result.scope.kinds.filter((kind) => planned.has(kind));
  return (
    <Card title="Calls against faults" actions={<Legend />}>
      <div className={styles.scroller} role="group" aria-label="Calls against faults" tabIndex={0}>
        <table className={styles.grid}>
          <thead>
            <tr>
              <th scope="col">Call</th>
              {kinds.map((kind) => (
                <th key={kind} scope="col">
                  <span className={styles.kind}>{label(kind)}</span>
                </th>
              ))}
            </tr>
          </thead>
          {branches.map((branch) => (
            <Calls key={branch.parent} run={sweep.run.summary.id} branch={branch} kinds={kinds} />
          ))}
        </table>
      </div>
      {more}
      <p className="muted small">
        It leaves out every fault of these kinds: {sweep.left_out.join(", ")}.
      </p>
    </Card>
  );
}

function Calls({ run, branch, kinds }: { run: string; branch: Branch; kinds: FaultKind[] }) {
  return (
    <tbody>
      {branch.earlier.length > 0 && (
        <tr>
          <th scope="rowgroup" colSpan={kinds.length + 1} className={styles.earlier}>
            New calls once <Sentence>{branch.earlier.join(", and ")}</Sentence>
          </th>
        </tr>
      )}
      {[...branch.calls].map(([call, cells]) => (
        <tr key={call}>
          <th scope="row">
            <code>{call}</code>
          </th>
          {kinds.map((kind) => (
            <td key={kind}>
              <div className={styles.marks}>
                {cells
                  .filter((cell) => cell.inject === kind)
                  .map((cell, index) => (
                    <Mark key={index} run={run} cell={cell} />
                  ))}
              </div>
            </td>
          ))}
        </tr>
      ))}
    </tbody>
  );
}

function Mark({ run, cell }: { run: string; cell: Cell }) {
  const { tone, Icon, word } = STATES[cell.state];
  const name = `${word}: ${[cell.call, cell.inject, cell.variant].filter(Boolean).join(", ")}`;
  const look = { className: styles.mark, "data-tone": tone, "aria-label": name, title: name };
  return cell.pass === null ? (
    <span role="img" {...look}>
      <Icon />
    </span>
  ) : (
    <Link to={paths.sweep(run, { pass: cell.pass })} {...look}>
      <Icon strokeWidth={3} />
    </Link>
  );
}

function Legend() {
  return (
    <Row gap={3}>
      {Object.values(STATES).map(({ tone, Icon, word }) => (
        <span key={word} className={`${styles.key} muted small`}>
          <span className={styles.mark} data-tone={tone}>
            <Icon />
          </span>
          {word}
        </span>
      ))}
    </Row>
  );
}
