import { useId, useState } from "react";
import { useNavigate, useParams } from "react-router";
import { useAction, useCall } from "@/backend";
import {
  Button,
  Card,
  ErrorNotice,
  Grid,
  Loaded,
  Page,
  Row,
  Stack,
  TextArea,
  TextField,
  forgetKept,
  useKept,
} from "@/components";
import type { GameDayPlan, GameDayView, SeriesReach } from "@/generated/api";
import { paths } from "@/paths";
import { AgendaEditor } from "./AgendaEditor";
import { ReachChoice } from "./ReachChoice";
import { RolesEditor } from "./RolesEditor";

const CADENCES = ["weekly", "every 2 weeks", "monthly", "quarterly"];

export function PlanScreen() {
  const { day = "" } = useParams();
  const existing = useCall("get_game_day", { day }, { enabled: day !== "" });
  return day ? <Loaded query={existing}>{(day) => <PlanForm day={day} />}</Loaded> : <PlanForm />;
}

function blankPlan(): GameDayPlan {
  const nextWeek = new Date(Date.now() + 7 * 24 * 3_600_000);
  return {
    title: "",
    starts: `${nextWeek.toISOString().slice(0, 10)}T14:00:00`,
    zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    minutes: 60,
    repeats: null,
    purpose: "",
    agenda: [],
    facilitator: "",
    stop_holder: "",
    scribe: null,
    observers: [{ name: "", watches: "" }],
  };
}

function PlanForm({ day }: { day?: GameDayView }) {
  const navigate = useNavigate();
  const form = useId();
  const draft = day ? `plan ${day.id} ${JSON.stringify(day.plan)}` : "plan";
  const [plan, setPlan] = useKept(draft, day?.plan ?? blankPlan());
  const leave = (to: string) => {
    forgetKept(draft);
    void navigate(to);
  };
  const change = (part: Partial<GameDayPlan>) => setPlan((plan) => ({ ...plan, ...part }));
  const [chosen, setChosen] = useState<SeriesReach>("this_day");
  const recursAnew = (plan.repeats ?? "") !== (day?.plan.repeats ?? "");
  const reach = recursAnew ? "this_and_later_days" : chosen;
  const save = useAction("plan_game_day", (id) => leave(paths.gameDay(id)));
  const decided = day?.items.filter((item) => item.run !== null || item.skipped !== null).length;
  return (
    <Page
      title={day ? "Change the plan" : "Plan a game day"}
      lead="Two or three drills fill an hour. Most of that time goes to talking, which is the point."
      actions={
        <>
          <Button onClick={() => leave(day ? paths.gameDay(day.id) : paths.gameDays)}>
            Cancel
          </Button>
          <Button type="submit" form={form} variant="primary" busy={save.isPending}>
            Save the plan
          </Button>
        </>
      }
    >
      <ErrorNotice error={save.error} />
      <form
        id={form}
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate({ day: day?.id ?? null, plan, reach });
        }}
      >
        <Grid min={26}>
          <Stack>
            {day?.plan.repeats && (
              <Card title="This day is one of a series">
                {recursAnew ? (
                  <p>
                    {plan.repeats
                      ? "How it repeats changes for this and later days."
                      : "The series ends with this day."}
                  </p>
                ) : (
                  <Row>
                    <ReachChoice value={chosen} onChange={setChosen} />
                  </Row>
                )}
              </Card>
            )}
            <WhatAndWhen plan={plan} change={change} />
          </Stack>
          <Stack>
            <AgendaEditor
              agenda={plan.agenda}
              decided={decided ?? 0}
              onChange={(agenda) => change({ agenda })}
            />
            <RolesEditor plan={plan} change={change} />
          </Stack>
        </Grid>
      </form>
    </Page>
  );
}

export interface PlanPart {
  plan: GameDayPlan;
  change: (part: Partial<GameDayPlan>) => void;
}

function WhatAndWhen({ plan, change }: PlanPart) {
  const [zones] = useState(() => [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])]);
  const [date = "", time = ""] = plan.starts.split("T");
  return (
    <Card title="What and when">
      <TextField
        label="Title"
        required
        value={plan.title}
        onChange={(title) => change({ title })}
      />
      <Grid min={8}>
        <TextField
          label="Date"
          type="date"
          required
          value={date}
          onChange={(date) => change({ starts: `${date}T${time}` })}
        />
        <TextField
          label="Time"
          required
          pattern="([01]\d|2[0-3]):[0-5]\d"
          title="24-hour time, such as 14:00"
          value={time.replace(/:00$/, "")}
          onChange={(time) => change({ starts: `${date}T${time}:00` })}
        />
        <TextField
          label="Minutes"
          type="number"
          required
          min={1}
          max={1440}
          value={plan.minutes ? String(plan.minutes) : ""}
          onChange={(minutes) => change({ minutes: Number(minutes) })}
        />
      </Grid>
      <Suggesting
        label="Time zone"
        options={zones}
        value={plan.zone}
        onChange={(zone) => change({ zone })}
      />
      <Suggesting
        label="Repeats"
        hint="Such as every 2 weeks, monthly, or a recurrence rule. Empty for once."
        options={CADENCES}
        value={plan.repeats ?? ""}
        onChange={(repeats) => change({ repeats })}
      />
      <TextArea
        label="Why this game day"
        hint="It opens the brief that you send ahead."
        value={plan.purpose}
        onChange={(purpose) => change({ purpose })}
      />
    </Card>
  );
}

function Suggesting({
  options,
  ...field
}: Parameters<typeof TextField>[0] & { options: string[] }) {
  const list = useId();
  return (
    <>
      <TextField list={list} {...field} />
      <datalist id={list}>
        {options.map((option) => (
          <option key={option} value={option} />
        ))}
      </datalist>
    </>
  );
}
