import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { useCall } from "@/backend";
import { Button, Card, ErrorNotice, Grid, Notice, Sentence } from "@/components";
import { duration } from "@/format";
import type { Call } from "@/generated/api";
import { indent } from "./calls";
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
  const asked = { run, query: { ids: [id], as_of_ms: moment ?? undefined } };
  const read = useCall("list_calls", asked, { keep: true });
  const row = useCall("list_calls_in_words", asked, { keep: true }).data?.calls[0];
  const call = read.data?.calls[0];
  const words = row?.id === call?.id ? row?.words : undefined;
  const shown = words && call?.id;
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => void box.current?.scrollIntoView({ block: "nearest" }), [shown]);
  if (!call || !words) return <ErrorNotice error={read.error} />;
  const took = call.ended_ms === null ? "" : `, for ${duration(call.ended_ms - call.began_ms)}`;
  return (
    <div ref={box}>
      <Card
        title={
          <>
            <code>{words.name}</code>{" "}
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
        {words.caveats.length > 0 && <Notice tone="neutral">{words.caveats.join(" ")}</Notice>}
        <Grid min={11}>
          <Body
            title={call.duplicate ? "Drillbook sent" : "The agent sent"}
            text={call.request}
            otherwise="Nothing"
          />
          <Body title="The tool did" text={call.reply} otherwise={words.did} />
          <Body title="The agent got" text={call.delivered ?? ""} otherwise={words.got} />
        </Grid>
        <SentBeside call={call} />
        <LatestPrompt call={call} />
        <Told call={call} />
      </Card>
    </div>
  );
}

function SentBeside({ call: { query, headers = {} } }: { call: Call }) {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return (
    <>
      {query && <Body title="Its query" text={query} otherwise="" />}
      {lines.length > 0 && (
        <Body title="The headers that were recorded" text={lines.join("\n")} otherwise="" />
      )}
    </>
  );
}

/** In a long history, what is new is at the far end of the request. */
function LatestPrompt({ call }: { call: Call }) {
  const prompts = call.model?.prompts ?? [];
  const latest = prompts.length > 2 ? prompts.at(-1) : undefined;
  return latest && <Body title="The latest prompt" text={latest} otherwise="" />;
}

function Told({ call }: { call: Call }) {
  const told = call.model?.told
    .map((result) => `${result.name ?? result.id}: ${result.text}`)
    .join("\n");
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
