import { FolderOpen, Play } from "lucide-react";
import type { Dispatch, SetStateAction } from "react";
import { pickFolder, useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  Checkbox,
  ErrorNotice,
  Notice,
  Page,
  Row,
  Sentence,
  Stack,
  TextArea,
  TextField,
} from "@/components";
import { PlainVariables } from "../drills/PlainVariables";
import styles from "./Connect.module.css";
import { Dependencies } from "./Dependencies";
import { BLANK, type Description } from "./description";
import { LaterTurns } from "./LaterTurns";
import { NeededValues } from "./NeededValues";
import { Steps } from "./Steps";

interface Props {
  description: Description;
  /** The hosts that the last baseline was kept from. */
  refused: string[];
  onChange: Dispatch<SetStateAction<Description>>;
  onStarted: (run: string) => void;
}

export function Describe({ description, refused, onChange, onStarted }: Props) {
  const set = (change: Partial<Description>) => onChange((current) => ({ ...current, ...change }));
  const text = (
    key: "folder" | "command" | "input" | "variables" | "name" | "reset" | "timeout",
  ) => ({
    value: description[key],
    onChange: (value: string) => set({ [key]: value }),
    spellCheck: false,
  });
  const { folder, links, staging, variables, values, plain } = description;
  const hosts =
    useCall("hosts_to_confirm", { ...BLANK, links, variables, values }, { keep: true }).data ?? [];
  const fenceProblem = useCall("fence_problem", null).data;
  const hasBuiltIn = links.some((link) => link.built_in);
  const fence = !fenceProblem && (hasBuiltIn || (description.fence ?? true));
  const inDoubt = useCall("variables_in_doubt", { ...BLANK, links, variables }, { keep: true });
  const start = useAction("try_connection", onStarted);
  const browse = async () => set({ folder: (await pickFolder("The agent's folder")) ?? folder });
  return (
    <Page
      above={<Steps at={0} />}
      title="Connect your agent"
      lead="Say how it starts and what it calls. Its code does not change."
    >
      <form
        className={styles.form}
        onSubmit={(event) => {
          event.preventDefault();
          start.mutate({ folder, connection: { ...description, fence } });
        }}
      >
        <Card title="The agent">
          <div className={styles.adder}>
            <TextField label="Its folder" required {...text("folder")} />
            <Button onClick={() => void browse()}>
              <FolderOpen />
              Browse
            </Button>
          </div>
          <TextField
            label="The command that starts its task"
            required
            placeholder=".venv/bin/python agent.py"
            hint="It runs in that folder, where the drill is written too."
            {...text("command")}
          />
          <TextArea
            label="The task"
            rows={2}
            placeholder="Please refund order 1042."
            hint="Given on standard input. What the agent prints is its answer."
            {...text("input")}
          />
          <LaterTurns description={description} onChange={set} />
          <div className={styles.fields}>
            <TextArea
              label="Other variables"
              rows={1}
              placeholder="OPENAI_API_KEY=…"
              hint="NAME=value, one to a line."
              problem={inDoubt.error?.message}
              {...text("variables")}
            />
            <TextField label="Time limit" placeholder="60s" {...text("timeout")} />
            <TextField
              label="Reset command"
              placeholder="./reset-ledger.sh"
              hint="Runs before the baseline and each trial."
              {...text("reset")}
            />
            <TextField
              label="The agent's name"
              hint="Taken from its script if empty."
              {...text("name")}
            />
          </div>
          {fenceProblem ? (
            <Notice tone="warn">
              <Sentence>
                {`Drillbook cannot see or stop the agent's calls to other hosts, since ${fenceProblem}.`}
              </Sentence>
            </Notice>
          ) : (
            <Checkbox
              label="Fence it: refuse and name every host but those below"
              checked={fence}
              disabled={hasBuiltIn}
              onChange={(fence) => set({ fence })}
            />
          )}
        </Card>
        <Dependencies description={description} refused={refused} onChange={onChange} />
        <NeededValues description={description} onChange={(values) => set({ values })} />
        {Object.keys(inDoubt.data ?? {}).length > 0 && (
          <Card title="What is secret?">
            <PlainVariables
              variables={inDoubt.data ?? {}}
              plain={plain}
              onChange={(plain) => set({ plain })}
            />
          </Card>
        )}
        {hosts.length > 0 && (
          <Card title="Is this staging?">
            <p className="muted">
              The agent will really call these hosts, and its writes will really happen. For one
              that has no staging, have Drillbook play that dependency instead.
            </p>
            <Stack gap={2}>
              {hosts.map((host) => (
                <Checkbox
                  key={host}
                  label={`${host} is staging`}
                  checked={staging.includes(host)}
                  onChange={(on) =>
                    set({
                      staging: on ? [...staging, host] : staging.filter((other) => other !== host),
                    })
                  }
                />
              ))}
            </Stack>
          </Card>
        )}
        <ErrorNotice error={start.error} />
        <Row justify="end" gap={3}>
          <span className="muted small">This runs the agent once, for real, with no fault.</span>
          <Button type="submit" variant="primary" busy={start.isPending}>
            <Play />
            Run a baseline
          </Button>
        </Row>
      </form>
    </Page>
  );
}
