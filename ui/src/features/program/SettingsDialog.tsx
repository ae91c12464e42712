import { useState } from "react";
import { useAction, useCall } from "@/backend";
import {
  Button,
  Checkbox,
  Dialog,
  ErrorNotice,
  Loaded,
  Notice,
  Row,
  Stack,
  TextField,
} from "@/components";
import { dateTime } from "@/format";
import type { SettingsView } from "@/generated/api";

export function SettingsDialog({ onClose }: { onClose: () => void }) {
  const change = useAction("change_settings");
  return (
    <Dialog title="Settings" onClose={onClose}>
      <Loaded query={useCall("get_settings", null)}>
        {(saved) => {
          const settings = { ...saved, ...(change.isPending && change.variables) };
          return (
            <Stack>
              <Checkbox
                label="Remind me on the desktop of game days and what is due"
                checked={settings.reminders}
                onChange={(reminders) => change.mutate({ reminders })}
              />
              <Checkbox
                label="Let a drill that has earned it run in production, from this machine"
                checked={settings.production}
                onChange={(production) => change.mutate({ production })}
              />
              <ErrorNotice error={change.error} />
              <Webhook settings={saved} />
            </Stack>
          );
        }}
      </Loaded>
    </Dialog>
  );
}

function Webhook({ settings: { webhook, last_delivery: last } }: { settings: SettingsView }) {
  const [typed, setTyped] = useState("");
  const change = useAction("change_settings", () => setTyped(""));
  const test = useAction("test_webhook");
  return (
    <Stack gap={2}>
      <TextField
        label={webhook ? `Webhook (now at ${webhook})` : "Webhook"}
        type="password"
        autoComplete="off"
        placeholder="https://hooks.slack.com/services/…"
        hint="Told of each start, stop and verdict, and once a day of what is overdue. No run waits for it."
        value={typed}
        onChange={setTyped}
      />
      <Row>
        {typed && (
          <Button
            variant="primary"
            busy={change.isPending}
            onClick={() => change.mutate({ webhook: typed })}
          >
            Save the webhook
          </Button>
        )}
        {webhook && (
          <>
            <Button busy={test.isPending} onClick={() => test.mutate(null)}>
              Send a test
            </Button>
            <Button onClick={() => change.mutate({ webhook: "" })}>Remove</Button>
          </>
        )}
      </Row>
      <ErrorNotice error={change.error} />
      {webhook && last && (
        <Notice tone={last.failure ? "warn" : "good"}>
          The last message, on {dateTime(last.at)},{" "}
          {last.failure ? `failed: ${last.failure}` : "was delivered"}.
        </Notice>
      )}
    </Stack>
  );
}
