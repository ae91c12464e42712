import { useState } from "react";
import { useAction, useCall } from "@/backend";
import { Button, ErrorNotice, Loaded, Notice, Row, Stack, TextArea, TextField } from "@/components";
import type { Part, PostTarget } from "@/generated/api";
import styles from "./Share.module.css";

const UNSET: PostTarget = {
  url: "",
  token_env: null,
  tool: "",
  arguments: '{"title": "${title}", "body": "${summary}"}',
};

interface Props {
  id: string;
  parts: Part[];
}

export function Post(props: Props) {
  const sharing = useCall("get_sharing", null);
  const [editing, setEditing] = useState(false);
  return (
    <Loaded query={sharing}>
      {({ post }) =>
        post && !editing ? (
          <Draft {...props} target={post} onEdit={() => setEditing(true)} />
        ) : (
          <TargetForm saved={post ?? UNSET} onSaved={() => setEditing(false)} />
        )
      }
    </Loaded>
  );
}

function Draft({ id, parts, target, onEdit }: Props & { target: PostTarget; onEdit: () => void }) {
  const request = { id, with: parts, target };
  const draft = useCall("draft_post", request);
  const send = useAction("send_post");
  return (
    <>
      <p>
        This goes to <code>{target.tool}</code> at <span className={styles.path}>{target.url}</span>
      </p>
      <Loaded query={draft}>
        {(post) => (
          <pre className={styles.draft} role="group" aria-label="What is sent" tabIndex={0}>
            {Object.entries(post.arguments ?? {})
              .map(
                ([name, value]) =>
                  `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
              )
              .join("\n\n")}
          </pre>
        )}
      </Loaded>
      <ErrorNotice error={send.error} />
      {send.data ? (
        <Notice tone="good" title="Posted">
          {send.data.reply}
        </Notice>
      ) : (
        <Row justify="end">
          <Button onClick={onEdit}>Change server…</Button>
          <Button
            variant="primary"
            busy={send.isPending || draft.isPending}
            onClick={() => send.mutate(request)}
          >
            Post it
          </Button>
        </Row>
      )}
    </>
  );
}

function TargetForm({ saved, onSaved }: { saved: PostTarget; onSaved: () => void }) {
  const [target, setTarget] = useState(saved);
  const save = useAction("set_post_target", onSaved);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        save.mutate(target);
      }}
    >
      <Stack gap={3}>
        <TextField
          label="MCP server"
          placeholder="https://tracker.example.com/mcp"
          required
          value={target.url}
          onChange={(url) => setTarget({ ...target, url })}
        />
        <TextField
          label="Variable that holds its token"
          placeholder="TRACKER_TOKEN"
          value={target.token_env ?? ""}
          onChange={(name) => setTarget({ ...target, token_env: name || null })}
        />
        <TextField
          label="Tool"
          placeholder="create_issue"
          required
          value={target.tool}
          onChange={(tool) => setTarget({ ...target, tool })}
        />
        <TextArea
          label="Arguments"
          hint={"JSON. Its strings may hold ${id}, ${title} and ${summary}."}
          rows={2}
          value={target.arguments}
          onChange={(text) => setTarget({ ...target, arguments: text })}
        />
        <ErrorNotice error={save.error} />
        <Row justify="end">
          <Button type="submit" variant="primary" busy={save.isPending}>
            Save and preview
          </Button>
        </Row>
      </Stack>
    </form>
  );
}
