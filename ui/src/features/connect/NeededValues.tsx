import { useCall } from "@/backend";
import { Card, TextField } from "@/components";
import styles from "./Connect.module.css";
import type { Description } from "./description";

interface Props {
  description: Description;
  onChange: (values: Description["values"]) => void;
}

/** Asks for the variables that the dependencies read and that nothing else gives. */
export function NeededValues({ description, onChange }: Props) {
  const { folder, values } = description;
  const needed = useCall("missing_values", { folder, connection: description }, { keep: true });
  if (!needed.data?.length) return null;
  return (
    <Card title="What its dependencies need">
      <div className={styles.fields}>
        {needed.data.map(({ name, dependency, is_secret }) => (
          <TextField
            key={name}
            label={name}
            required
            type={is_secret ? "password" : "text"}
            autoComplete="off"
            spellCheck={false}
            hint={
              is_secret
                ? `For ${dependency}. It goes into no file.`
                : `Part of the host of ${dependency}.`
            }
            value={values?.[name] ?? ""}
            onChange={(value) => onChange({ ...values, [name]: value })}
          />
        ))}
      </div>
    </Card>
  );
}
