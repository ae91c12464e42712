import { useState } from "react";
import { Checkbox, Select, TextArea, TextField } from "@/components";
import { label } from "@/format";
import type { Field } from "./checks";
import styles from "./Connect.module.css";
import { read, show } from "./draft";

interface Props<Of = Field> {
  field: Of;
  value: unknown;
  tools: string[];
  problem?: string;
  onChange: (value: unknown) => void;
}

export function CheckField(props: Props) {
  const { field, value, tools, problem, onChange } = props;
  switch (field.type) {
    case "tool":
      return <ToolField {...props} field={field} />;
    case "tick":
      return (
        <div className={styles.wide}>
          <Checkbox
            label={field.label}
            checked={value === field.on}
            onChange={(on) => onChange(on ? field.on : undefined)}
          />
        </div>
      );
    case "choice": {
      const options = field.choices.map((choice) => ({ value: choice, label: label(choice) }));
      return (
        <Select
          label={field.label}
          hint={field.hint}
          problem={problem}
          options={[{ value: "", label: field.optional ?? "Choose…" }, ...options]}
          value={show("text", value)}
          onChange={(choice) => onChange(choice || undefined)}
        />
      );
    }
    case "tools": {
      const chosen = Array.isArray(value) ? value.map(String) : [];
      return (
        <fieldset className={styles.ticks}>
          <legend>{field.label}</legend>
          {tools.map((tool) => (
            <Checkbox
              key={tool}
              label={tool}
              checked={chosen.includes(tool)}
              onChange={(on) =>
                onChange(on ? [...chosen, tool] : chosen.filter((other) => other !== tool))
              }
            />
          ))}
        </fieldset>
      );
    }
    default:
      return <TypedField {...props} />;
  }
}

/** Keeps the text as it is typed, which its value would not give back. */
function TypedField({ field, value, problem, onChange }: Props) {
  const [text, setText] = useState(() => show(field.type, value));
  const shared = {
    label: field.label,
    hint: field.hint,
    problem,
    placeholder: field.placeholder,
    value: text,
    onChange: (text: string) => {
      setText(text);
      onChange(read(field.type, text));
    },
  };
  if (["lines", "pairs", "conditions", "json"].includes(field.type))
    return <TextArea rows={1} {...shared} />;
  return <TextField inputMode={field.type === "count" ? "numeric" : undefined} {...shared} />;
}

const ANOTHER = " another";

function ToolField(props: Props<Extract<Field, { type: "tool" }>>) {
  const { field, value, tools, problem, onChange } = props;
  const tool = show("text", value);
  const [typing, setTyping] = useState(Boolean(tool) && !tools.includes(tool));
  if (typing) return <TypedField {...props} field={{ ...field, placeholder: "dependency.tool" }} />;
  const options = [
    { value: "", label: field.optional ?? "Choose…" },
    ...tools.map((target) => ({
      value: target,
      label: target.includes(".") ? target : `${target} (any call)`,
    })),
    { value: ANOTHER, label: "Another tool…" },
  ];
  return (
    <Select
      label={field.label}
      problem={problem}
      options={options}
      value={tool}
      onChange={(picked) => (picked === ANOTHER ? setTyping(true) : onChange(picked || undefined))}
    />
  );
}
