import { Checkbox } from "@/components";
import type { Part } from "@/generated/api";
import styles from "./Share.module.css";

const PARTS: readonly (readonly [Part, string])[] = [
  ["bodies", "Requests, replies and answers"],
  ["notes", "Notes and comments"],
  ["names", "People's names"],
  ["hosts", "Hosts, paths and commands"],
];

export const ALL_PARTS = PARTS.map(([part]) => part);

interface Props {
  parts: Part[];
  onChange: (parts: Part[]) => void;
}

export function PartChoice({ parts, onChange }: Props) {
  const set = (changed: Part, on: boolean) =>
    onChange(ALL_PARTS.filter((part) => (part === changed ? on : parts.includes(part))));
  return (
    <fieldset className={styles.parts}>
      <legend>Also include</legend>
      {PARTS.map(([part, label]) => (
        <Checkbox
          key={part}
          label={label}
          checked={parts.includes(part)}
          onChange={(on) => set(part, on)}
        />
      ))}
    </fieldset>
  );
}
