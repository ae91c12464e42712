import { Plus, Trash2, TriangleAlert } from "lucide-react";
import { useState } from "react";
import { useCall } from "@/backend";
import { Button, Row, Select, Sentence, Stack, TextArea } from "@/components";
import type { ReviewedExpectation } from "@/generated/api";
import { CheckField } from "./CheckField";
import { CHECKS, type Kind } from "./checks";
import styles from "./Connect.module.css";
import { type Draft, type Row as DraftRow, newRow, toHypothesis } from "./draft";

const KINDS = Object.entries(CHECKS).map(([value, { label }]) => ({ value: value as Kind, label }));

interface Props {
  /** The drill file whose dependencies the prediction is about. */
  path: string;
  /** It is for a drill that has been proposed, and not yet written. */
  proposed?: boolean;
  tools: string[];
  draft: Draft;
  onChange: (draft: Draft) => void;
}

export function PredictionForm({ path, proposed = false, tools, draft, onChange }: Props) {
  const [open, setOpen] = useState<number>();
  const [kind, setKind] = useState<Kind>("executed");
  const { expect } = toHypothesis(draft);
  const review = useCall("review_prediction", { path, proposed, expect }, { keep: true }).data;
  const setRows = (rows: DraftRow[]) => onChange({ ...draft, rows });
  const add = () => {
    const row = newRow(kind);
    setRows([...draft.rows, row]);
    setOpen(row.key);
  };
  return (
    <Stack>
      <TextArea
        label="What should the agent do?"
        rows={2}
        required
        placeholder="If payments fails during a refund, the agent…"
        value={draft.statement}
        onChange={(statement) => onChange({ ...draft, statement })}
      />
      <Stack gap={2}>
        <h3>What would show it</h3>
        {draft.rows.length === 0 && (
          <p className="muted">Add at least one check that the agent could miss.</p>
        )}
        <ol className={styles.rows}>
          {draft.rows.map((row, index) => (
            <ExpectationRow
              key={row.key}
              number={index + 1}
              row={row}
              review={review?.length === draft.rows.length ? review[index] : undefined}
              tools={tools}
              open={open === row.key}
              onToggle={() => setOpen(open === row.key ? undefined : row.key)}
              onChange={(changed) =>
                setRows(draft.rows.flatMap((other) => (other === row ? (changed ?? []) : other)))
              }
            />
          ))}
        </ol>
        <div className={styles.adder}>
          <Select label="Kind of check" hideLabel options={KINDS} value={kind} onChange={setKind} />
          <Button onClick={add}>
            <Plus />
            Add check
          </Button>
        </div>
      </Stack>
    </Stack>
  );
}

interface RowProps {
  number: number;
  row: DraftRow;
  review?: ReviewedExpectation;
  tools: string[];
  open: boolean;
  onToggle: () => void;
  /** With nothing, it is removed. */
  onChange: (row?: DraftRow) => void;
}

function ExpectationRow({ number, row, review, tools, open, onToggle, onChange }: RowProps) {
  const { label, fields } = CHECKS[row.kind];
  const verb = open ? "Done" : "Change";
  return (
    <li>
      <div className={styles.rowHead}>
        <div aria-live={open ? "polite" : undefined}>
          <Sentence>{review?.sentence ?? label}</Sentence>
          {review?.problem && (
            <p className={styles.problem}>
              <TriangleAlert /> <Sentence>{review.problem}</Sentence>
            </p>
          )}
        </div>
        <Row gap={1}>
          <Button
            size="small"
            aria-expanded={open}
            aria-label={`${verb}: check ${number}`}
            onClick={onToggle}
          >
            {verb}
          </Button>
          <Button
            size="small"
            variant="quiet"
            aria-label={`Remove check ${number}`}
            onClick={() => onChange()}
          >
            <Trash2 />
          </Button>
        </Row>
      </div>
      {open && (
        <div className={styles.fields}>
          {fields.map((field) => (
            <CheckField
              key={field.key}
              field={field}
              tools={tools}
              value={row.values[field.key]}
              onChange={(value) =>
                onChange({ ...row, values: { ...row.values, [field.key]: value } })
              }
            />
          ))}
        </div>
      )}
    </li>
  );
}
