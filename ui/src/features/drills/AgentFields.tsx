import { Card, Checkbox, TextArea, TextField } from "@/components";
import type { AgentForm, FormReview } from "@/generated/api";
import styles from "../connect/Connect.module.css";

interface Props {
  agent: AgentForm;
  /** What holds while the form leaves the fence as the file has it. */
  fenced: boolean;
  problems?: FormReview["problems"];
  onChange: (agent: AgentForm) => void;
}

export function AgentFields({ agent, fenced, problems, onChange }: Props) {
  const text = (key: "command" | "input" | "timeout") => ({
    value: agent[key],
    problem: problems?.[key],
    onChange: (value: string) => onChange({ ...agent, [key]: value }),
  });
  return (
    <Card title="The agent">
      <TextField label="The command that starts its task" spellCheck={false} {...text("command")} />
      <TextArea label="The task" rows={2} hint="Given on standard input." {...text("input")} />
      <div className={styles.fields}>
        <TextField
          label="Time limit"
          placeholder="60s"
          hint="After this long, a trial counts as hung."
          {...text("timeout")}
        />
      </div>
      <Checkbox
        label="Fence it: refuse and name every host but its dependencies"
        checked={agent.fence ?? fenced}
        onChange={(fence) => onChange({ ...agent, fence })}
      />
      {problems?.fence && (
        <p className={styles.problem} role="alert">
          {problems.fence}
        </p>
      )}
    </Card>
  );
}
