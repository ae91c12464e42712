import { type ComponentProps, type ReactNode, useId } from "react";
import styles from "./Field.module.css";

interface Labelled<Value = string> {
  label: string;
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean;
  hint?: ReactNode;
  value: Value;
  onChange: (value: Value) => void;
}

type Native<Tag extends "input" | "textarea" | "select"> = Omit<
  ComponentProps<Tag>,
  "value" | "onChange" | "id" | "className"
>;

interface FieldProps extends Pick<Labelled, "label" | "hideLabel" | "hint"> {
  children: (control: { id: string; className?: string; "aria-describedby"?: string }) => ReactNode;
}

function Field({ label, hideLabel, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div className={styles.field}>
      <label htmlFor={id} className={hideLabel ? "visually-hidden" : styles.label}>
        {label}
      </label>
      {children({
        id,
        className: styles.control,
        "aria-describedby": hint ? `${id}-hint` : undefined,
      })}
      {hint && (
        <span id={`${id}-hint`} className="muted small">
          {hint}
        </span>
      )}
    </div>
  );
}

export function TextField({
  label,
  hideLabel,
  hint,
  onChange,
  ...input
}: Labelled & Native<"input">) {
  return (
    <Field {...{ label, hideLabel, hint }}>
      {(control) => (
        <input {...control} {...input} onChange={(event) => onChange(event.target.value)} />
      )}
    </Field>
  );
}

export function TextArea({
  label,
  hideLabel,
  hint,
  onChange,
  ...area
}: Labelled & Native<"textarea">) {
  return (
    <Field {...{ label, hideLabel, hint }}>
      {(control) => (
        <textarea
          rows={3}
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
  options,
  onChange,
  ...select
}: SelectProps<Value>) {
  return (
    <Field {...{ label, hideLabel, hint }}>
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
