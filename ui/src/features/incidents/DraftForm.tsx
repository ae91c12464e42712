import { useState } from "react";
import { useAction } from "@/backend";
import {
  Button,
  ErrorNotice,
  Grid,
  LinkButton,
  Notice,
  Row,
  Select,
  Sentence,
  Stack,
  TextField,
} from "@/components";
import type { Incident, IncidentHarm } from "@/generated/api";
import { paths } from "@/paths";

const HARMS: { value: IncidentHarm | ""; label: string }[] = [
  { value: "", label: "The usual harms of this fault" },
  { value: "done-twice", label: "Something was done twice" },
  { value: "wrong-write", label: "It wrote when it should have stopped" },
  { value: "false-success", label: "It falsely claimed success" },
  { value: "made-up", label: "It made up facts" },
  { value: "retry-storm", label: "It retried too often" },
  { value: "crash", label: "It crashed" },
  { value: "hang", label: "It hung" },
];

/** Asks for what the incident's report does not say, and writes its drill. */
export function DraftForm({ incident }: { incident: Incident }) {
  const { id, needs, rehearsal } = incident;
  const [harm, setHarm] = useState<IncidentHarm | "">(incident.harm ?? "");
  const [field, setField] = useState("");
  const [value, setValue] = useState("");
  const draft = useAction("draft_incident_drill");
  if (draft.data) {
    const { path, faults, predictions, to_do } = draft.data;
    return (
      <Notice
        tone="good"
        title={`Drafted as ${path}`}
        action={<LinkButton to={paths.checklist({ path })}>Write the prediction</LinkButton>}
      >
        <Sentence>
          {`What breaks: ${faults.join("; ")}. What it checks: ${predictions.join(". ")}. ${to_do.join(" ")}`}
        </Sentence>
      </Notice>
    );
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        draft.mutate({ incident: id, details: { harm: harm || undefined, field, value } });
      }}
    >
      <Stack gap={2}>
        {(needs.field || needs.value) && (
          <Grid min={12}>
            {needs.field && (
              <TextField
                label="The field that was wrong"
                hint="Its JSON path, such as $.amount"
                required
                value={field}
                onChange={setField}
              />
            )}
            {needs.value && (
              <TextField
                label="What came back"
                hint="JSON or text"
                required
                value={value}
                onChange={setValue}
              />
            )}
          </Grid>
        )}
        <Row>
          <span className="muted small" aria-hidden>
            Harm to check for
          </span>
          <Select
            label="Harm to check for"
            hideLabel
            options={HARMS.filter((option) => option.value || !incident.harm)}
            value={harm}
            onChange={setHarm}
          />
          <Button type="submit" busy={draft.isPending}>
            {rehearsal === "passed" ? "Draft a closer drill" : "Draft the drill"}
          </Button>
        </Row>
        <ErrorNotice error={draft.error} />
      </Stack>
    </form>
  );
}
