import { Checkbox } from "@/components";
import styles from "../connect/Connect.module.css";

interface Props {
  /** The variables of which only a person can say whether they are secret. */
  variables: Record<string, string | undefined>;
  plain: string[];
  onChange: (plain: string[]) => void;
}

/** A value is on screen only once someone has said that it is no secret. */
export function PlainVariables({ variables, plain, onChange }: Props) {
  if (Object.keys(variables).length === 0) return null;
  return (
    <fieldset className={styles.ticks}>
      <legend>These values are kept secret. Tick those that the drill file may hold.</legend>
      {Object.entries(variables).map(([name, value]) => (
        <Checkbox
          key={name}
          label={<code>{plain.includes(name) ? `${name}=${value}` : name}</code>}
          checked={plain.includes(name)}
          onChange={(on) => onChange(on ? [...plain, name] : plain.filter((one) => one !== name))}
        />
      ))}
    </fieldset>
  );
}
