import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { useCall } from "@/backend";
import { Button, Card, ErrorNotice, Grid, Notice, Sentence } from "@/components";
import { duration } from "@/format";
import type { Call } from "@/generated/api";
import { asOf, callName, indent, whatTheAgentGot, whatTheToolDid } from "./calls";
import styles from "./Live.module.css";

interface CallDetailProps {
  run: string;
  id: number;
  moment: number | null;
  /** The drill's faults, as sentences. */
  faults: string[];
  onClose: () => void;
}

export function CallDetail({ run, id, moment, faults, onClose }: CallDetailProps) {
  const read = useCall("list_calls", { run, query: { ids: [id] } }, { keep: true });
  const recorded = read.data?.calls[0];
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => void box.current?.scrollIntoView({ block: "nearest" }), [recorded?.id]);
  if (!recorded) return <ErrorNotice error={read.error} />;
  const call = asOf(recorded, moment);
  const took = call.ended_ms === null ? "" : `, for ${duration(call.ended_ms - call.began_ms)}`;
  return (
    <div ref={box}>
      <Card
        title={
          <>
            <code>{callName(call)}</code>{" "}
            <span className={styles.aside}>
              at {duration(call.began_ms)}
              {took}
            </span>
          </>
        }
        actions={
          <Button variant="quiet" size="small" aria-label="Close the call" onClick={onClose}>
            <X />
          </Button>
        }
      >
        {call.faults.map((fault) => (
          <Notice key={fault} tone="warn">
            <Sentence>{faults[fault] ?? "A fault fired."}</Sentence>
          </Notice>
        ))}
        {call.oversized && (
          <Notice tone="neutral">
            It passed through whole, but was too large for the record to keep whole.
          </Notice>
        )}
        <Grid min={11}>
          <Body title="The agent sent" text={call.request} otherwise="Nothing" />
          <Body title="The tool did" text={call.reply} otherwise={whatTheToolDid(call)} />
          <Body
            title="The agent got"
            text={call.delivered ?? ""}
            otherwise={whatTheAgentGot(call)}
          />
        </Grid>
        <Told call={call} />
      </Card>
    </div>
  );
}

function Told({ call }: { call: Call }) {
  const told = call.model?.told.map((it) => `${it.name ?? it.id}: ${it.text}`).join("\n");
  return told && <Body title="The model was told" text={told} otherwise="" />;
}

function Body({ title, text, otherwise }: { title: string; text: string; otherwise: string }) {
  return (
    <div className={styles.body}>
      <h3>{title}</h3>
      {text ? <pre tabIndex={0}>{indent(text)}</pre> : <p className="muted">{otherwise}</p>}
    </div>
  );
}
