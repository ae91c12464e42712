import { useState } from "react";
import { pickFile, useAction } from "@/backend";
import { Button, Checkbox, ErrorNotice, Row, Stack, TextArea } from "@/components";
import type { Protocol } from "@/generated/api";
import styles from "./Connect.module.css";

const EXAMPLES: Partial<Record<Protocol, string>> = {
  http: "- { route: POST /refunds, status: 201, reply: { id: re_1 } }",
  mcp: "- { tool: issue_refund, reply: { id: re_1 } }",
};

interface Props {
  protocol: Protocol;
  /** As YAML. With none, the real dependency is called. */
  entries: string;
  onChange: (entries: string) => void;
}

export function StandInField({ protocol, entries, onChange }: Props) {
  const [isOpen, setOpen] = useState(entries !== "");
  const read = useAction("read_stand_in", onChange);
  const pick = async () => {
    const title = "An OpenAPI document, a list of MCP tools, or a recorded stand-in";
    const path = await pickFile(title, ["json", "yaml", "yml"]);
    if (path) read.mutate({ path });
  };
  const toggle = (on: boolean) => {
    setOpen(on);
    onChange(on ? (EXAMPLES[protocol] ?? "- { reply: Done. }") : "");
  };
  return (
    <div className={styles.standIn}>
      <Stack gap={2}>
        <Checkbox
          label="It has no staging; let Drillbook play it"
          checked={isOpen}
          onChange={toggle}
        />
        {isOpen && (
          <TextArea
            label="The stand-in's answers"
            hint="The first entry that fits a call answers it. The real one is never contacted."
            required
            spellCheck={false}
            value={entries}
            onChange={onChange}
          />
        )}
        {isOpen && (
          <Row>
            <Button size="small" busy={read.isPending} onClick={() => void pick()}>
              Draft from a file…
            </Button>
            <span className="muted small">
              An OpenAPI document, a list of MCP tools, or a recorded stand-in.
            </span>
          </Row>
        )}
        <ErrorNotice error={read.error} />
      </Stack>
    </div>
  );
}
