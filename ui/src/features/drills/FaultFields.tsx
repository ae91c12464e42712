import { Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, Select, Sentence } from "@/components";
import { label } from "@/format";
import type { FaultForm, FaultReview, KindOfFault, Moment } from "@/generated/api";
import { CheckField } from "../connect/CheckField";
import type { Field } from "../connect/checks";
import styles from "../connect/Connect.module.css";
import { CALLS, fieldFor, TARGET, TRIGGERS } from "./faultFields";

const MOMENTS: Record<Moment, string> = {
  "before-execution": "Before the tool does its work",
  "after-execution": "After the tool has done its work",
  "mid-reply": "In the middle of the reply",
  "during-execution": "While the tool is at work",
};
const IN_EVERY_KIND = ["inject", "at", ...[TARGET, CALLS, ...TRIGGERS].map(({ key }) => key)];

type Values = FaultForm["values"];

interface Props {
  number: number;
  values: Values;
  review?: FaultReview;
  kinds: KindOfFault[];
  targets: string[];
  /** With nothing, it is removed. */
  onChange: (values?: Values) => void;
}

export function FaultFields({ number, values, review, kinds, targets, onChange }: Props) {
  const kind = kinds.find((known) => known.kind === values.inject);
  const offered = kinds.filter((one) => one === kind || (review?.kinds.includes(one.kind) ?? true));
  const [hadTriggers] = useState(TRIGGERS.some(({ key }) => key in values));
  const problems = review?.problems ?? {};
  // A key that the file has and the kind does not take is shown too, so that it can be emptied.
  const taken = kind?.keys.filter((key) => key !== "inside" || review?.takes_inside) ?? [];
  const own = new Set([...taken, ...Object.keys(values)]);
  const ownFields = [...own].filter((key) => !IN_EVERY_KIND.includes(key)).map(fieldFor);
  const change = (changed: Values) => {
    const entries = Object.entries({ ...values, ...changed });
    onChange(Object.fromEntries(entries.filter(([, value]) => value !== undefined)));
  };
  const changeKind = (inject: string) => {
    const next = kinds.find((known) => known.kind === inject);
    const gone = kind?.keys.filter((key) => !next?.keys.includes(key)) ?? [];
    change({
      ...Object.fromEntries(gone.map((key) => [key, undefined])),
      inject: next?.kind,
      at: next?.moments.find((moment) => moment === values.at),
    });
  };
  const input = (field: Field) => (
    <CheckField
      key={field.key}
      field={field}
      tools={targets}
      value={values[field.key]}
      problem={problems[field.key]}
      onChange={(value) => change({ [field.key]: value })}
    />
  );
  return (
    <li>
      <div role="group" aria-label={`Fault ${number}`} className={styles.form}>
        <div className={styles.rowHead}>
          <p aria-live="polite">
            <Sentence>{review?.sentence ?? `Fault ${number} is not complete.`}</Sentence>
          </p>
          <Button
            size="small"
            variant="quiet"
            aria-label={`Remove fault ${number}`}
            onClick={() => onChange()}
          >
            <Trash2 />
          </Button>
        </div>
        <div className={styles.fields}>
          {input(TARGET)}
          {input(CALLS)}
        </div>
        <Select
          label="What goes wrong"
          problem={problems.inject}
          options={[
            { value: "", label: "Choose…" },
            ...offered.map(({ kind, about }) => ({
              value: kind,
              label: `${label(kind)}: ${about}`,
            })),
          ]}
          value={kind?.kind ?? ""}
          onChange={changeKind}
        />
        <div className={styles.fields}>
          {kind && (
            <Select
              label="Moment"
              problem={problems.at}
              options={[...new Set([...kind.moments, ...[values.at ?? []].flat()] as Moment[])].map(
                (moment) => ({ value: moment, label: MOMENTS[moment] }),
              )}
              value={(values.at ?? kind.moments[0]) as Moment}
              onChange={(at) => change({ at: at === kind.moments[0] ? undefined : at })}
            />
          )}
          {ownFields.map(input)}
        </div>
        <details open={hadTriggers}>
          <summary>More ways to say when it fires</summary>
          <div className={styles.fields}>{TRIGGERS.map(input)}</div>
        </details>
      </div>
    </li>
  );
}
