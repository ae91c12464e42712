import { useState } from "react";
import { Checkbox, Stack, TextArea } from "@/components";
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
      </Stack>
    </div>
  );
}
