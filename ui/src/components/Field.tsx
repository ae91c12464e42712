import { type ComponentProps, type ReactNode, useId } from "react";
import styles from "./Field.module.css";
import { Sentence } from "./Sentence";

interface Labelled<Value = string> {
  label: string;
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean;
  hint?: ReactNode;
  /** Why its value will not do. It takes the place of the hint. */
  problem?: string;
  value: Value;
  onChange: (value: Value) => void;
}

type Native<Tag extends "input" | "textarea" | "select"> = Omit<
  ComponentProps<Tag>,
  "value" | "onChange" | "id" | "className"
>;

interface FieldProps extends Pick<Labelled, "label" | "hideLabel" | "hint" | "problem"> {
  children: (control: {
    id: string;
    className?: string;
    "aria-describedby"?: string;
    "aria-invalid"?: boolean;
  }) => ReactNode;
}

function Field({ label, hideLabel, hint, problem, children }: FieldProps) {
  const id = useId();
  const below = problem ? <Sentence>{problem}</Sentence> : hint;
  return (
    <div className={styles.field}>
      <label htmlFor={id} className={hideLabel ? "visually-hidden" : styles.label}>
        {label}
      </label>
      {children({
        id,
        className: styles.control,
        "aria-describedby": below ? `${id}-hint` : undefined,
        "aria-invalid": problem ? true : undefined,
      })}
      {below && (
        <span id={`${id}-hint`} className={problem ? styles.problem : "muted small"}>
          {below}
        </span>
      )}
    </div>
  );
}

export function TextField({
  label,
  hideLabel,
  hint,
  problem,
  onChange,
  ...input
}: Labelled & Native<"input">) {
  return (
    <Field {...{ label, hideLabel, hint, problem }}>
      {(control) => (
        <input {...control} {...input} onChange={(event) => onChange(event.target.value)} />
      )}
    </Field>
  );
}

/** A text area grows with its lines, up to this many. */
const TALLEST_AREA = 12;

export function TextArea({
  label,
  hideLabel,
  hint,
  problem,
  onChange,
  rows = 3,
  ...area
}: Labelled & Native<"textarea">) {
  return (
    <Field {...{ label, hideLabel, hint, problem }}>
      {(control) => (
        <textarea
          rows={Math.max(rows, Math.min(area.value.split("\n").length, TALLEST_AREA))}
          {...control}
          {...area}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

export interface Option<Value extends string> {
  value: Value;
  label: string;
}

type SelectProps<Value extends string> = Labelled<Value> &
  Native<"select"> & { options: readonly Option<Value>[] };

export function Select<Value extends string>({
  label,
  hideLabel,
  hint,
  problem,
  options,
  onChange,
  ...select
}: SelectProps<Value>) {
  return (
    <Field {...{ label, hideLabel, hint, problem }}>
      {(control) => (
        <select
          {...control}
          {...select}
          onChange={(event) => onChange(event.target.value as Value)}
        >
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

interface CheckboxProps extends Omit<Native<"input">, "type"> {
  label: ReactNode;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Checkbox({ label, onChange, ...input }: CheckboxProps) {
  return (
    <label className={styles.checkbox}>
      <input type="checkbox" {...input} onChange={(event) => onChange(event.target.checked)} />
      <span>{label}</span>
    </label>
  );
}
