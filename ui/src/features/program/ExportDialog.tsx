import { useState } from "react";
import { call, pickSavePath, useChange } from "@/backend";
import { FormDialog, Notice, Select } from "@/components";
import type { ProgramExport, StatusInput } from "@/generated/api";

type Choice = ProgramExport | "calendar";

const CHOICES: { value: Choice; label: string }[] = [
  { value: "page", label: "The whole report, as a page to print" },
  { value: "calendar", label: "Game days and deadlines, as a calendar file" },
  { value: "drills", label: "Drills and their cadence, as CSV" },
  { value: "figures", label: "Figures by team and agent, as CSV" },
  { value: "trend", label: "Figures by week and team, as CSV" },
  { value: "findings", label: "Findings, as CSV" },
  { value: "coverage", label: "What has been drilled, as CSV" },
  { value: "tool-coverage", label: "What has been drilled, tool by tool, as CSV" },
  { value: "game-days", label: "Surprises per game day, as CSV" },
  { value: "incidents", label: "Incidents, as CSV" },
];
const NAMES: Partial<Record<Choice, string>> = { page: "program.html", calendar: "drillbook.ics" };

export function ExportDialog({ scope, onClose }: { scope: StatusInput; onClose: () => void }) {
  const [what, setWhat] = useState<Choice>("page");
  const save = useChange({
    async mutationFn() {
      const path = await pickSavePath("Export the report", NAMES[what] ?? `${what}.csv`);
      if (!path) return null;
      if (what === "calendar") await call("export_calendar", { of: scope, path });
      else await call("export_program", { of: scope, what, path });
      return path;
    },
  });
  return (
    <FormDialog
      title="Export the report"
      submit="Save…"
      action={save}
      onSubmit={() => save.mutate()}
      onClose={onClose}
    >
      <Select
        label="What to export"
        hint={what === "calendar" && "Importing a newer file updates the events."}
        options={CHOICES}
        value={what}
        onChange={setWhat}
      />
      {save.data && <Notice tone="good">Saved as {save.data}</Notice>}
    </FormDialog>
  );
}
