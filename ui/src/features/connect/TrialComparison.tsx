import { Split, Zap } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { useCall } from "@/backend";
import { Badge, Button, Loaded, Row, Stack, Table } from "@/components";
import type { ComparedCall, TrialComparison as Compared } from "@/generated/api";
import { paths } from "@/paths";
import { highlight } from "./draft";
import styles from "./TrialComparison.module.css";

/** Rows shown before and after the first divergence, until all are asked for. */
const [BEFORE, AFTER] = [6, 8];

interface Props {
  run: string;
  pass: number;
  /** A trial that missed nothing may leave the baseline by handling the fault well. */
  missed: boolean;
}

/** A trial beside the baseline, with the first point of divergence marked. */
export function TrialComparison(props: Props) {
  const { run, pass } = props;
  return (
    <Loaded query={useCall("compare_trial", { run, pass })}>
      {(compared) => <Rows key={pass} {...props} compared={compared} />}
    </Loaded>
  );
}

function Rows({ run, pass, missed, compared }: Props & { compared: Compared }) {
  const [all, setAll] = useState(false);
  const { rows, sentence, first_difference, first_departure } = compared.comparison;
  const near = (index: number, mark: number | null) =>
    mark !== null && index >= mark - BEFORE && index <= mark + AFTER;
  const shown = [...rows.entries()].filter(
    ([index]) => all || near(index, first_difference ?? 0) || near(index, first_departure),
  );
  return (
    <Stack gap={2}>
      <h3>Beside the baseline</h3>
      <p>
        {sentence}
        {compared.cut_at && ` Only the first ${compared.cut_at} calls of each are compared.`}
      </p>
      <Table
        label={`Trial ${pass} beside the baseline`}
        columns={["Step", "Baseline", `Trial ${pass}`]}
      >
        {shown.map(([index, row]) => {
          const departs = index === first_departure;
          const first = departs || index === first_difference;
          const tone = !departs ? "warn" : missed ? "bad" : "neutral";
          return (
            <tr key={index} className={styles.row} data-tone={first ? tone : undefined}>
              <td className="number">{index + 1}</td>
              <td>
                <Call run={run} pass={0} call={row.baseline} />
              </td>
              <td>
                <Call run={run} pass={pass} call={row.trial} />
                {row.difference && (
                  <p className="small">
                    {first && (
                      <Badge tone={tone}>
                        {departs ? <Split /> : <Zap />}
                        {index === first_difference ? "First difference" : "The agent diverges"}
                      </Badge>
                    )}{" "}
                    {row.difference}
                  </p>
                )}
              </td>
            </tr>
          );
        })}
        <tr className={styles.row}>
          <td>Answer</td>
          <td>
            <p className={styles.said}>{compared.baseline_answer?.trim().slice(0, 600)}</p>
          </td>
          <td>
            <p className={styles.said}>
              <Grounded
                answer={compared.trial_answer?.trim().slice(0, 600) ?? ""}
                unsourced={compared.unsourced}
              />
            </p>
          </td>
        </tr>
      </Table>
      {shown.length < rows.length && (
        <Row>
          <Button variant="quiet" onClick={() => setAll(true)}>
            Show all {rows.length} steps
          </Button>
        </Row>
      )}
    </Stack>
  );
}

function Call({ run, pass, call }: { run: string; pass: number; call: ComparedCall | null }) {
  if (!call) return <span className="muted small">No such call</span>;
  return (
    <>
      <p className={styles.line}>
        <Link to={paths.live(run, { pass, call: call.id })}>{call.name}</Link>{" "}
        <span className="muted small">{call.asked}</span>
      </p>
      <p className={`${styles.line} small`} title={call.got}>
        {call.failed ? "Failed: " : "→ "}
        {call.got}
      </p>
    </>
  );
}

/** An answer with each piece that has no source marked. */
export function Grounded({ answer, unsourced }: { answer: string; unsourced: string[] }) {
  return highlight(answer, unsourced).map(({ text, marked }, index) =>
    marked ? (
      <mark key={index} className={styles.unsourced} title="No source">
        {text}
        <span className="visually-hidden"> (no source)</span>
      </mark>
    ) : (
      text
    ),
  );
}
