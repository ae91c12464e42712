import { Plus } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";
import { useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  ErrorNotice,
  LinkButton,
  Loaded,
  Notice,
  Page,
  Row,
  TextArea,
  TextField,
  useKept,
} from "@/components";
import { together } from "@/format";
import type { DrillForm, FaultForm, OpenedDrill } from "@/generated/api";
import { paths } from "@/paths";
import styles from "../connect/Connect.module.css";
import { HypothesisDialog } from "../connect/HypothesisDialog";
import { AgentFields } from "./AgentFields";
import { DrillActions } from "./DrillActions";
import { FaultFields } from "./FaultFields";
import { PlainVariables } from "./PlainVariables";
import { SecretsCard } from "./Secrets";

/** Changes that are not saved yet, and the revision of the file that they were made to. */
interface Changes {
  revision: string;
  form: Omit<DrillForm, "faults"> & { faults: (FaultForm & { key?: string })[] };
}

export function DrillScreen() {
  const path = useSearchParams()[0].get("path") ?? "";
  // The file can be edited outside the window too.
  const file = useCall("open_drill", { path }, { every: 1500 });
  return (
    <Loaded query={file}>
      {(opened) => <Editor key={path} path={path} opened={opened} unreadable={file.error} />}
    </Loaded>
  );
}

interface EditorProps {
  path: string;
  opened: OpenedDrill;
  unreadable: Error | null;
}

function Editor({ path, opened, unreadable }: EditorProps) {
  const [changes, setChanges] = useKept<Changes | null>(`drill ${path}`, null);
  const [discarded, setDiscarded] = useState(0);
  const [predicting, setPredicting] = useState(false);
  const { revision, form }: Changes = changes ?? opened;
  const review = useCall("review_drill", { path, form }, { keep: true }).data;
  const save = useAction("save_drill", () => setChanges(null));
  const set = (change: Partial<Changes["form"]>) => {
    save.reset();
    setChanges({ revision, form: { ...form, ...change } });
  };
  const discard = () => {
    save.reset();
    setChanges(null);
    setDiscarded(discarded + 1);
  };
  const text = (key: "title" | "owner" | "cadence" | "trials" | "variables") => ({
    value: form[key],
    problem: review?.problems[key],
    onChange: (value: string) => set({ [key]: value }),
  });
  const written = (faults: FaultForm[]) =>
    JSON.stringify(faults.map(({ values }) => Object.entries(values).sort()));
  const unbinds =
    opened.bound_findings.length > 0 && written(form.faults) !== written(opened.form.faults);
  return (
    <Page
      title={opened.title}
      lead={
        <>
          Its file is <code>{path}</code>. Saving keeps the comments in it.
        </>
      }
      actions={<DrillActions path={path} opened={opened} />}
    >
      <ErrorNotice error={unreadable} />
      {revision !== opened.revision && (
        <Notice
          tone="warn"
          title="The drill file was edited elsewhere"
          action={<Button onClick={discard}>Load it as it is now</Button>}
        >
          Saving would overwrite that, so your changes here cannot be saved.
        </Notice>
      )}
      <form
        key={`${revision} ${discarded}`}
        className={styles.form}
        onSubmit={(event) => {
          event.preventDefault();
          if (changes) save.mutate({ path, revision, form });
        }}
      >
        <Card title="Faults">
          <ol className={styles.rows}>
            {form.faults.map((fault, index) => (
              <FaultFields
                key={fault.key ?? fault.place}
                number={index + 1}
                values={fault.values}
                review={
                  review?.faults.length === form.faults.length ? review.faults[index] : undefined
                }
                kinds={opened.kinds}
                targets={opened.targets}
                onChange={(values) =>
                  set({
                    faults: form.faults.flatMap((one) =>
                      one !== fault ? one : values ? { ...one, values } : [],
                    ),
                  })
                }
              />
            ))}
          </ol>
          {unbinds && (
            <Notice tone="warn" title="These faults have a finding that is not verified yet">
              Only a re-drill with the same faults can verify {together(opened.bound_findings)}. To
              try other faults, make a copy and change that.
            </Notice>
          )}
          <Row>
            <Button
              onClick={() =>
                set({
                  faults: [...form.faults, { key: `new ${Date.now()}`, place: null, values: {} }],
                })
              }
            >
              <Plus />
              Add a fault
            </Button>
          </Row>
        </Card>
        <Card title="The drill">
          <div className={styles.fields}>
            <TextField label="Title" {...text("title")} />
            <TextField label="Owner" hint="The team that answers for it." {...text("owner")} />
            <TextField
              label="How often"
              hint="Like weekly, every 2 weeks, monthly or quarterly."
              {...text("cadence")}
            />
            <TextField
              label="Trials"
              inputMode="numeric"
              placeholder="3"
              hint="How many times the agent meets the faults."
              {...text("trials")}
            />
          </div>
          <TextArea
            label="The agent's variables"
            rows={2}
            spellCheck={false}
            hint="NAME=value, one to a line."
            {...text("variables")}
          />
          <PlainVariables
            variables={review?.in_doubt ?? {}}
            plain={form.plain}
            onChange={(plain) => set({ plain })}
          />
        </Card>
        {form.agent && (
          <AgentFields
            agent={form.agent}
            fenced={opened.fenced}
            problems={review?.problems}
            onChange={(agent) => set({ agent })}
          />
        )}
        <ErrorNotice error={save.error} />
        <div className={styles.footer}>
          <span className="muted" role="status">
            {changes ? "Your changes are not saved yet." : save.isSuccess && "Saved."}
          </span>
          {changes ? (
            <>
              <Button onClick={discard}>Discard changes</Button>
              <Button type="submit" variant="primary" busy={save.isPending}>
                Save
              </Button>
            </>
          ) : (
            <>
              <Button onClick={() => setPredicting(true)}>Edit the prediction…</Button>
              <LinkButton variant="primary" to={paths.checklist({ path })}>
                Begin checklist
              </LinkButton>
            </>
          )}
        </div>
      </form>
      <SecretsCard path={path} />
      {predicting && <HypothesisDialog path={path} onClose={() => setPredicting(false)} />}
    </Page>
  );
}
