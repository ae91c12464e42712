import { useState } from "react";
import { useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  Checkbox,
  ErrorNotice,
  Facts,
  FormDialog,
  Notice,
  TextField,
} from "@/components";
import { together } from "@/format";
import type { DrillSecrets, SecretSource } from "@/generated/api";

const SOURCES: Record<SecretSource, string> = {
  missing: "Not given yet",
  environment: "From the environment that Drillbook started in",
  memory: "Remembered until Drillbook closes",
  keyring: "Kept in the system's keyring",
};

/** The values that a drill reads from outside its file, and where each comes from. */
export function SecretsCard({ path }: { path: string }) {
  const secrets = useCall("list_secrets", { path }).data;
  const [giving, setGiving] = useState(false);
  const forget = useAction("forget_secrets");
  if (!secrets?.variables.length) return null;
  const held = secrets.variables.some(({ source }) => source === "memory" || source === "keyring");
  return (
    <Card
      title="Values kept out of the file"
      actions={
        <>
          {held && (
            <Button variant="quiet" busy={forget.isPending} onClick={() => forget.mutate({ path })}>
              Forget them
            </Button>
          )}
          <Button onClick={() => setGiving(true)}>
            {secrets.keyring ? "Change or keep…" : "Change…"}
          </Button>
        </>
      }
    >
      <Facts facts={secrets.variables.map(({ name, source }) => [name, SOURCES[source]])} />
      <ErrorNotice error={forget.error} />
      {giving && <SecretsDialog path={path} secrets={secrets} onClose={() => setGiving(false)} />}
    </Card>
  );
}

interface CannotStartProps {
  path: string;
  error: { message: string };
  onGiven?: () => void;
}

/** Why a drill cannot start. If it lacks values, as after a restart, it asks for them instead. */
export function CannotStart({ path, error, onGiven }: CannotStartProps) {
  const secrets = useCall("list_secrets", { path }).data;
  const [giving, setGiving] = useState(false);
  const missing = secrets?.variables.filter(({ source }) => source === "missing") ?? [];
  if (!secrets || missing.length === 0) return <ErrorNotice error={error} />;
  return (
    <>
      <Notice
        tone="warn"
        title={`This drill needs ${together(missing.map(({ name }) => name))}`}
        action={
          <Button variant="primary" onClick={() => setGiving(true)}>
            Give the values…
          </Button>
        }
      >
        Secret values are kept out of its file, and Drillbook does not have them now.
      </Notice>
      {giving && (
        <SecretsDialog
          path={path}
          secrets={secrets}
          onGiven={onGiven}
          onClose={() => setGiving(false)}
        />
      )}
    </>
  );
}

interface DialogProps {
  path: string;
  secrets: DrillSecrets;
  onClose: () => void;
  onGiven?: () => void;
}

function SecretsDialog({ path, secrets: { variables, keyring }, onClose, onGiven }: DialogProps) {
  const [values, setValues] = useState<Record<string, string>>({});
  const [keep, setKeep] = useState(variables.some(({ source }) => source === "keyring"));
  const give = useAction("give_secrets", () => {
    onClose();
    onGiven?.();
  });
  return (
    <FormDialog
      title="Values kept out of the file"
      submit="Use these"
      action={give}
      onSubmit={() => give.mutate({ path, values, keep })}
      onClose={onClose}
    >
      <p className="muted">They serve every drill in this folder, and go into no file.</p>
      {variables.map(({ name, source }) => (
        <TextField
          key={name}
          label={name}
          type="password"
          autoComplete="off"
          required={source === "missing"}
          hint={source !== "missing" && "Leave it empty to keep its value."}
          value={values[name] ?? ""}
          onChange={(value) => setValues({ ...values, [name]: value })}
        />
      ))}
      {keyring ? (
        <Checkbox label="Keep them in the system's keyring" checked={keep} onChange={setKeep} />
      ) : (
        <p className="muted small">
          No system keyring answers here, so Drillbook will ask again after it restarts.
        </p>
      )}
    </FormDialog>
  );
}
