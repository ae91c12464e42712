import { Share2 } from "lucide-react";
import { useState } from "react";
import { pickSavePath, useAction } from "@/backend";
import { Button, Dialog, ErrorNotice, Notice, Row, Segmented, Stack } from "@/components";
import type { ExportFormat, Part } from "@/generated/api";
import { ALL_PARTS, PartChoice } from "./PartChoice";
import { LeftOut } from "./Disclosure";
import { Post } from "./Post";

const WAYS = [
  { value: "html", label: "Web page" },
  { value: "markdown", label: "Markdown" },
  { value: "jsonl", label: "Signed entries" },
  { value: "post", label: "Post" },
] as const;

const FILES: Record<ExportFormat, { ending: string; use: string }> = {
  html: { ending: "html", use: "One file that opens anywhere and prints well." },
  markdown: { ending: "md", use: "For a ticket, a wiki or a pull request." },
  jsonl: {
    ending: "jsonl",
    use: "For another Drillbook to verify or import. A teammate needs every part.",
  },
};

interface Props {
  /** Of a run, a finding or a game day. */
  id: string;
  noun: "run" | "finding" | "game day";
}

export function ShareButton(props: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button onClick={() => setOpen(true)}>
        <Share2 /> Share
      </Button>
      {open && <ShareDialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function ShareDialog({ id, noun, onClose }: Props & { onClose: () => void }) {
  const [way, setWay] = useState<ExportFormat | "post">(noun === "finding" ? "markdown" : "html");
  // A page is for outsiders. Signed entries are for a teammate, who needs every part.
  const forReaders = useState<Part[]>([]);
  const forTeammates = useState(ALL_PARTS);
  const [parts, setParts] = way === "jsonl" ? forTeammates : forReaders;
  return (
    <Dialog title={`Share this ${noun}`} onClose={onClose}>
      <Stack>
        <Row>
          <Segmented label="How" options={WAYS} value={way} onChange={setWay} />
        </Row>
        <PartChoice parts={parts} onChange={setParts} />
        {way === "post" ? (
          <Post id={id} parts={parts} />
        ) : (
          <Save key={way} id={id} format={way} parts={parts} />
        )}
      </Stack>
    </Dialog>
  );
}

function Save({ id, format, parts }: { id: string; format: ExportFormat; parts: Part[] }) {
  const save = useAction("export_record");
  const { ending, use } = FILES[format];

  async function choose() {
    const out = await pickSavePath("Save as", `${id}.${ending}`);
    if (out) save.mutate({ id, out, format, with: parts });
  }

  return (
    <>
      <p className="muted">{use}</p>
      <ErrorNotice error={save.error} />
      {save.data && <Notice tone="good">Wrote {save.data.out}.</Notice>}
      {save.data && <LeftOut subjects={save.data.left_out} />}
      <Row justify="end">
        <Button variant="primary" busy={save.isPending} onClick={() => void choose()}>
          Save…
        </Button>
      </Row>
    </>
  );
}
