import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { call, useAction, useCall } from "@/backend";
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
  // Each is sent in its turn, so that the last one typed is the one kept.
  const keeping = useMutation({
    scope: { id: "answer drafts" },
    mutationFn: (draft: { prompt: DebriefPrompt; text: string }) =>
      call("draft_answer", { day: day.id, item, ...draft }),
  });
  const textOf = ({ prompt, draft, answer }: PromptView) => drafts[prompt] ?? draft ?? answer;
  const saving = useAction("lead_game_day");
  const closing = useAction("lead_game_day", () => void navigate(paths.gameDay(day.id)));

  async function save(view: PromptView) {
    const [prompt, text] = [view.prompt, textOf(view)];
    if (text === view.answer) return;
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
              value={textOf(view)}
              onChange={(text) => {
                setDrafts({ ...drafts, [view.prompt]: text });
                keeping.mutate({ prompt: view.prompt, text });
              }}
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
      <ErrorNotice error={saving.error ?? closing.error ?? keeping.error} />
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
