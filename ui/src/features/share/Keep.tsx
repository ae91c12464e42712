import { useState } from "react";
import { pickFile, pickFolder, pickSavePath, useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  ErrorNotice,
  FormDialog,
  Grid,
  Loaded,
  Notice,
  Row,
  Select,
  Stack,
} from "@/components";
import { count, plural } from "@/format";
import styles from "./Share.module.css";

const AGES = ["30", "90", "180", "365"].map((value) => ({ value, label: `${value} days` }));

export function Keep() {
  return (
    <Grid min={19}>
      <Backup />
      <Verify />
      <Prune />
    </Grid>
  );
}

function Backup() {
  const [from, setFrom] = useState<string | null>(null);
  const backup = useAction("backup_record");
  const restore = useAction("restore_record", () => setFrom(null));

  async function backUp() {
    const today = new Date().toISOString().slice(0, 10);
    const out = await pickSavePath("Back up the record", `drillbook-${today}.db`);
    if (out) backup.mutate(out);
  }

  async function chooseBackup() {
    backup.reset();
    restore.reset();
    setFrom(await pickFile("Restore a backup", ["db"]));
  }

  return (
    <Card title="Back up">
      <Stack>
        <p>A backup is one file, and can be taken during a run. Your signing key is not in it.</p>
        <Row>
          <Button variant="primary" busy={backup.isPending} onClick={() => void backUp()}>
            Back up…
          </Button>
          <Button onClick={() => void chooseBackup()}>Restore…</Button>
        </Row>
        <ErrorNotice error={backup.error} />
        {backup.isSuccess && (
          <Notice tone="good" title="Backed up">
            <span className={styles.path}>{backup.variables}</span>
          </Notice>
        )}
        {restore.data && (
          <Notice tone="good" title={`Restored ${plural(restore.data.runs, "run")}`}>
            The record that it replaced is{" "}
            <span className={styles.path}>{restore.data.previous}</span>
          </Notice>
        )}
      </Stack>
      {from && (
        <FormDialog
          title="Replace the record with this backup?"
          submit="Replace the record"
          action={restore}
          onSubmit={() => restore.mutate(from)}
          onClose={() => setFrom(null)}
        >
          <code className={styles.path}>{from}</code>
          <p>The present record is saved first, so you can undo this by restoring that.</p>
        </FormDialog>
      )}
    </Card>
  );
}

function Verify() {
  const verify = useAction("verify_record");
  const check = (path: string | null) => path && verify.mutate(path);
  const runs = verify.data?.runs ?? [];
  const recomputed = runs.filter((run) => run.recomputed === "yes").length;
  return (
    <Card title="Verify">
      <Stack>
        <p>Finds any entry that was changed, dropped or moved, and works out each verdict again.</p>
        <Row>
          <Button busy={verify.isPending} onClick={() => verify.mutate(null)}>
            This record
          </Button>
          <Button onClick={() => void pickFile("Verify an export", ["jsonl"]).then(check)}>
            A file…
          </Button>
          <Button onClick={() => void pickFolder("Verify a published site").then(check)}>
            A site…
          </Button>
        </Row>
        <ErrorNotice error={verify.error} />
        {verify.data && (
          <Notice tone="good" title={`${plural(verify.data.entries, "entry", "entries")} verified`}>
            Recomputed {count(recomputed)} of {plural(runs.length, "verdict")}.
            {verify.data.signers.map((key) => (
              <p key={key}>
                Signed by <code className={styles.path}>{key}</code>
              </p>
            ))}
          </Notice>
        )}
      </Stack>
    </Card>
  );
}

function Prune() {
  const [age, setAge] = useState("90");
  const [asking, setAsking] = useState(false);
  const days = Number(age);
  const plan = useCall("prune_record", { days, dry_run: true }, { enabled: asking });
  const prune = useAction("prune_record", () => setAsking(false));
  return (
    <Card title="Prune">
      <Stack>
        <p>Deletes the bodies of old runs. Their timelines, verdicts and signatures stay.</p>
        <Select label="Older than" options={AGES} value={age} onChange={setAge} />
        <Row>
          <Button onClick={() => setAsking(true)}>Prune…</Button>
        </Row>
        {prune.data && <Notice tone="good">Pruned {plural(prune.data.runs, "run")}.</Notice>}
      </Stack>
      {asking && (
        <FormDialog
          title={`Delete bodies older than ${age} days?`}
          submit="Delete the bodies"
          action={prune}
          onSubmit={() => prune.mutate({ days, dry_run: false })}
          onClose={() => setAsking(false)}
        >
          <Loaded query={plan}>
            {({ runs, bytes }) => (
              <p>
                This frees {count(Math.ceil(bytes / 1000))} kB in {plural(runs, "run")}. Their
                verdicts can then no longer be recomputed or changed.
              </p>
            )}
          </Loaded>
        </FormDialog>
      )}
    </Card>
  );
}
