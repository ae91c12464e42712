import { useState } from "react";
import { useSearchParams } from "react-router";
import { useCall } from "@/backend";
import { Grid, Segmented, Select, TextField } from "@/components";
import type { RunSearch, Verdict } from "@/generated/api";

const VERDICTS = [
  { value: "", label: "All" },
  { value: "broken", label: "Prediction broken" },
  { value: "held", label: "Prediction held" },
  { value: "inconclusive", label: "Inconclusive" },
  { value: "aborted", label: "Aborted" },
] as const;

/** A time of day where the reader is, or nothing while the date is still being typed. */
function moment(day: string | undefined, time: string): string | undefined {
  const at = new Date(`${day}T${time}`);
  return at.getFullYear() >= 1000 && at.getFullYear() < 9999 ? at.toISOString() : undefined;
}

/** The search that the address holds, so that Back and a reload keep it. */
export function searchIn(address: URLSearchParams): RunSearch {
  const given = (name: string) => address.get(name) ?? undefined;
  return {
    words: given("words"),
    drill: given("drill"),
    of_agent: given("of"),
    agent: given("agent"),
    team: given("team"),
    verdict: given("verdict") as Verdict | undefined,
    observed: address.has("observed") ? given("observed") === "yes" : undefined,
    since: moment(given("from"), "00:00:00"),
    until: moment(given("to"), "23:59:59.999"),
  };
}

export function RunFilters() {
  const [address, setAddress] = useSearchParams();
  // The router is too late to hold what is being typed.
  const [typed, setTyped] = useState(() => Object.fromEntries(address));
  const choices = useCall("run_choices", null).data;
  const field = (name: string) => ({
    value: typed[name] ?? "",
    onChange: (value: string) => {
      const next = Object.entries({ ...typed, [name]: value });
      const kept = Object.fromEntries(next.filter(([key]) => key !== name || value));
      setTyped(kept);
      setAddress(kept, { replace: true });
    },
  });
  const drills = { ...(typed.drill && { [typed.drill]: typed.drill }), ...choices?.drills };
  return (
    <>
      <Grid min={9}>
        <TextField label="Search runs" type="search" {...field("words")} />
        <Select
          label="Drill"
          options={[
            { value: "", label: "Every drill" },
            ...Object.entries(drills).map(([id, title]) => ({ value: id, label: title ?? id })),
          ]}
          {...field("drill")}
        />
        <Select
          label="Agent"
          options={[
            { value: "", label: "Every agent" },
            ...(choices?.agents ?? []).map((agent) => ({ value: agent, label: agent })),
          ]}
          {...field("of")}
        />
        <TextField label="From" type="date" {...field("from")} />
        <TextField label="To" type="date" {...field("to")} />
      </Grid>
      <Segmented<string> label="Verdict" options={VERDICTS} {...field("verdict")} />
    </>
  );
}
