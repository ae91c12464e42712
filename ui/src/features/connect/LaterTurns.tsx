import { useState } from "react";
import { Button, Row, TextArea, TextField } from "@/components";
import type { Description } from "./description";

interface Props {
  description: Description;
  onChange: (change: Partial<Description>) => void;
}

/** Makes the task the first turn of a conversation. */
export function LaterTurns({ description: { later_turns = [], prompt = "" }, onChange }: Props) {
  const [isOpen, setOpen] = useState(later_turns.some(Boolean) || prompt !== "");
  if (!isOpen) {
    return (
      <Row>
        <Button size="small" onClick={() => setOpen(true)}>
          Make it a conversation
        </Button>
      </Row>
    );
  }
  return (
    <>
      <TextArea
        label="What the user says next"
        rows={2}
        placeholder="Yes, go ahead."
        hint="One turn to a line. The command is started once for each; ${pass.id} in it can name the thread."
        value={later_turns.join("\n")}
        onChange={(text) => onChange({ later_turns: text.split("\n") })}
      />
      <TextField
        label="Its prompt, if it stays up between turns"
        placeholder="You: "
        hint="A regular expression. The command is then started once, and each turn is typed at this."
        spellCheck={false}
        value={prompt}
        onChange={(prompt) => onChange({ prompt })}
      />
    </>
  );
}
