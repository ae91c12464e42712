import { useState } from "react";
import { pickFile, pickSavePath, useAction } from "@/backend";
import {
  Button,
  Card,
  Checkbox,
  ErrorNotice,
  Grid,
  Notice,
  Row,
  Stack,
  TextField,
} from "@/components";
import { dateTime, plural, together } from "@/format";
import type { Merged, Sharing } from "@/generated/api";
import { Keys } from "./Keys";
import { ALL_PARTS } from "./PartChoice";

export function Team({ sharing }: { sharing: Sharing }) {
  return (
    <Stack>
      <Grid min={22}>
        <Sync sharing={sharing} />
        <Files />
      </Grid>
      <Keys />
    </Stack>
  );
}

function Sync({ sharing }: { sharing: Sharing }) {
  // Once saved, the stored address is shown, which has no password in it.
  const [typed, setTyped] = useState<string>();
  const server = typed ?? sharing.server ?? "";
  const [password, setPassword] = useState("");
  const [automatic, setAutomatic] = useState(sharing.automatic);
  const sync = useAction("sync_record");
  const save = useAction("set_sync", () => {
    setTyped(undefined);
    sync.mutate({});
  });
  const forget = useAction("set_sync", () => setTyped(undefined));
  const last = sharing.last_sync;
  const problem = last?.problem ? { message: last.problem } : null;
  return (
    <Card title="Sync through PostgreSQL">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          sync.reset();
          save.mutate({ server, password, automatic });
        }}
      >
        <Stack>
          <TextField
            label="Server"
            placeholder="postgres://team@db.example.com/drills?sslmode=verify-full"
            required
            value={server}
            onChange={setTyped}
          />
          <TextField
            label="Password"
            type="password"
            autoComplete="off"
            hint="Kept in memory until Drillbook closes. Leave it empty to use PGPASSWORD or ~/.pgpass."
            value={password}
            onChange={setPassword}
          />
          <Checkbox
            label="Sync every five minutes while the window is open"
            checked={automatic}
            onChange={setAutomatic}
          />
          <ErrorNotice error={save.error ?? sync.error ?? (sync.data ? null : problem)} />
          {sync.data && (
            <Received
              title={sync.data.encrypted ? "Synced over TLS" : "Synced, without TLS"}
              merged={sync.data.received}
            />
          )}
          <Row justify="end">
            {last && !last.problem && (
              <span className="muted small">Last synced {dateTime(last.at)}</span>
            )}
            {sharing.server && (
              <Button onClick={() => forget.mutate({ automatic: false })}>Stop syncing</Button>
            )}
            <Button type="submit" variant="primary" busy={save.isPending || sync.isPending}>
              Save and sync
            </Button>
          </Row>
        </Stack>
      </form>
    </Card>
  );
}

function Files() {
  const exporting = useAction("export_record");
  const importing = useAction("import_record");

  async function exportAll() {
    const out = await pickSavePath("Export the record", "drillbook-record.jsonl");
    importing.reset();
    if (out) exporting.mutate({ out, format: "jsonl", with: ALL_PARTS });
  }

  async function importFile() {
    const path = await pickFile("Import an export", ["jsonl"]);
    exporting.reset();
    if (path) importing.mutate({ path, keys: [] });
  }

  return (
    <Card title="Or by file">
      <Stack>
        <p>
          An export holds the whole record, with its bodies, notes, names and hosts. An import is
          verified first and only adds; nothing in it is ever run.
        </p>
        <Row>
          <Button busy={exporting.isPending} onClick={() => void exportAll()}>
            Export everything…
          </Button>
          <Button busy={importing.isPending} onClick={() => void importFile()}>
            Import…
          </Button>
        </Row>
        <ErrorNotice error={exporting.error ?? importing.error} />
        {exporting.data && <Notice tone="good">Wrote {exporting.data.out}.</Notice>}
        {importing.data && <Received title="Imported" merged={importing.data.merged} />}
      </Stack>
    </Card>
  );
}

function Received({ title, merged }: { title: string; merged: Merged }) {
  const { entries, runs, filled_entries: filled, filled_parts, problems } = merged;
  return (
    <Notice tone={problems.length ? "warn" : "good"} title={title}>
      {entries + filled === 0 && "Nothing new came in."}
      {entries > 0 &&
        `Took in ${plural(entries, "entry", "entries")} and ${plural(runs, "new run")}. `}
      {filled > 0 &&
        `Filled in what was withheld from ${plural(filled, "entry", "entries")}: ${together(filled_parts)}.`}
      {problems.map((problem, index) => (
        <p key={index}>Rejected: {problem}</p>
      ))}
    </Notice>
  );
}
