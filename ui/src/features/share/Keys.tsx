import { useState } from "react";
import { useAction, useCall } from "@/backend";
import {
  Badge,
  Button,
  Card,
  ErrorNotice,
  FormDialog,
  Loaded,
  Stack,
  Table,
  TextField,
} from "@/components";
import { count } from "@/format";
import styles from "./Share.module.css";

export function Keys() {
  const keys = useCall("list_keys", null);
  const distrust = useAction("distrust_key");
  const [trusting, setTrusting] = useState<string>();
  return (
    <Card title="Whose entries count">
      <Stack gap={3}>
        <p className="muted">
          Each installation signs with its own key. Until you trust a key, its runs are shown but
          verify no fix and unlock nothing.
        </p>
        <ErrorNotice error={distrust.error} />
        <Loaded query={keys}>
          {(keys) => (
            <Table label="Keys" columns={["Whose", "Key", "Runs", "Trust", ""]}>
              {keys.map(({ key, label, own, trusted, runs }) => (
                <tr key={key}>
                  <td>{own ? "This installation" : label || "Unnamed"}</td>
                  <td>
                    <code className={styles.path}>{key}</code>
                  </td>
                  <td className="number">{count(runs)}</td>
                  <td>
                    <Badge tone={trusted ? "good" : "warn"}>
                      {trusted ? "Trusted" : "Not trusted"}
                    </Badge>
                  </td>
                  <td>
                    {!own && (
                      <Button
                        size="small"
                        onClick={() => (trusted ? distrust.mutate(key) : setTrusting(key))}
                      >
                        {trusted ? "Stop trusting" : "Trust…"}
                      </Button>
                    )}
                  </td>
                </tr>
              ))}
            </Table>
          )}
        </Loaded>
      </Stack>
      {trusting && <TrustDialog signer={trusting} onClose={() => setTrusting(undefined)} />}
    </Card>
  );
}

function TrustDialog({ signer, onClose }: { signer: string; onClose: () => void }) {
  const [label, setLabel] = useState("");
  const trust = useAction("trust_key", onClose);
  return (
    <FormDialog
      title="Trust this key?"
      submit="Trust the key"
      action={trust}
      onSubmit={() => trust.mutate({ key: signer, label })}
      onClose={onClose}
    >
      <p>Anyone can make a key. Ask its owner to read theirs from this screen, and compare.</p>
      <code className={styles.path}>{signer}</code>
      <TextField label="Whose is it?" required value={label} onChange={setLabel} />
    </FormDialog>
  );
}
