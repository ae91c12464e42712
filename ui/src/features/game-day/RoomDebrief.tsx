import { useState } from "react";
import { useNavigate } from "react-router";
import { useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  ErrorNotice,
  Grid,
  Loaded,
  Row,
  Sentence,
  Stack,
  TextArea,
} from "@/components";
import { plural } from "@/format";
import type { DebriefPrompt, GameDayView, ItemDebrief, PromptView } from "@/generated/api";
import { paths } from "@/paths";
import { RoomCalls } from "./RoomCalls";

interface Item {
  day: GameDayView;
  item: number;
}

export function RoomDebrief({ day, item }: Item) {
  return (
    <Card title="Debrief the room">
      <Loaded query={useCall("get_item_debrief", { day: day.id, item })}>
        {(debrief) => <Prompts day={day} item={item} debrief={debrief} />}
      </Loaded>
    </Card>
  );
}

function Prompts({ day, item, debrief }: Item & { debrief: ItemDebrief }) {
  const navigate = useNavigate();
  const [drafts, setDrafts] = useState<Partial<Record<DebriefPrompt, string>>>({});
  const saving = useAction("lead_game_day");
  const closing = useAction("lead_game_day", () => void navigate(paths.gameDay(day.id)));

  async function save({ prompt, answer }: PromptView) {
    const text = drafts[prompt] ?? answer;
    if (text === answer) return;
    await saving.mutateAsync({ day: day.id, step: { kind: "answer", item, prompt, text } });
  }
  // A failure shows as the action's error, and the debrief stays open with its words.
  const reported = () => undefined;
  const close = (kind: "close" | "run_again") =>
    Promise.all(debrief.prompts.map(save)).then(
      () => closing.mutate({ day: day.id, step: { kind, item } }),
      reported,
    );

  const { length: unowned } = debrief.unowned;
  const last = item === day.plan.agenda.length - 1;
  return (
    <>
      <RoomCalls debrief={debrief} />
      <Grid min={28}>
        {debrief.prompts.map((view) => (
          <Stack key={view.prompt} gap={1}>
            <TextArea
              label={view.question}
              rows={2}
              value={drafts[view.prompt] ?? view.answer}
              onChange={(text) => setDrafts({ ...drafts, [view.prompt]: text })}
              onBlur={() => void save(view).catch(reported)}
            />
            {view.evidence.map((line) => (
              <p key={line} className="muted small">
                <Sentence>{line}</Sentence>
              </p>
            ))}
          </Stack>
        ))}
      </Grid>
      <ErrorNotice error={saving.error ?? closing.error} />
      <Row justify="end">
        {!unowned && <Button onClick={() => void close("run_again")}>Run it again</Button>}
        <Button
          variant="primary"
          busy={closing.isPending}
          locked={unowned > 0 && `Give an owner to ${plural(unowned, "finding")} first.`}
          onClick={() => void close("close")}
        >
          {last ? "Wrap up" : "Next drill"}
        </Button>
      </Row>
    </>
  );
}
