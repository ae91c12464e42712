import { Link } from "react-router";
import { useAction } from "@/backend";
import {
  Button,
  Card,
  ErrorNotice,
  Row,
  Sentence,
  Stack,
  TextArea,
  TextField,
  useKept,
} from "@/components";
import { dateTime } from "@/format";
import type { Finding, FindingStepKind } from "@/generated/api";
import { paths } from "@/paths";
import styles from "./History.module.css";
import { useName } from "./useName";

const TONES: Partial<Record<FindingStepKind, string>> = {
  opened: "bad",
  seen_again: "bad",
  reopened: "bad",
  regressed: "bad",
  fixed: "accent",
  counted: "good",
  verified: "good",
  not_counted: "warn",
  accepted: "warn",
  approved: "warn",
};

export function History({ finding }: { finding: Finding }) {
  return (
    <Card title="History">
      <ol className={styles.history}>
        {finding.history.map(({ at, kind, sentence, run, by, text }, index) => (
          <li key={index} data-tone={TONES[kind] ?? "neutral"}>
            <p>
              <Sentence>{sentence}</Sentence>
            </p>
            {text && <blockquote>{text}</blockquote>}
            <p className="muted small">
              {[dateTime(at), by].filter(Boolean).join(" · ")}
              {run && (
                <>
                  {" · "}
                  <Link to={paths.debrief(run)}>Run {run}</Link>
                </>
              )}
            </p>
          </li>
        ))}
      </ol>
      <CommentForm finding={finding.id} />
    </Card>
  );
}

function CommentForm({ finding }: { finding: string }) {
  const [text, setText] = useKept(`comment ${finding}`, "");
  const [by, setBy] = useName();
  const comment = useAction("comment_on_finding", () => setText(""));
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        comment.mutate({ finding, by, text });
      }}
    >
      <Stack gap={2}>
        <TextArea label="Comment" rows={2} required value={text} onChange={setText} />
        <Row justify="end">
          <TextField
            label="Commenter"
            hideLabel
            placeholder="Your name"
            value={by}
            onChange={setBy}
          />
          <Button type="submit" busy={comment.isPending}>
            Add comment
          </Button>
        </Row>
        <ErrorNotice error={comment.error} />
      </Stack>
    </form>
  );
}
