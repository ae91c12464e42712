import { X } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";
import { Button, Grid, Row, Segmented, Select, TextField } from "@/components";
import { count } from "@/format";
import type { FindingList, FindingState } from "@/generated/api";
import { LINKED, ORDERS, VIEWS } from "./filter";
import { SEVERITIES } from "./words";

const named = (names: string[]) => names.map((name) => ({ value: name, label: name }));

/** Every filter is kept in the address, so that Back returns to the same list. */
export function Filters({ list }: { list: FindingList }) {
  const [params, setParams] = useSearchParams();
  const set = (name: string) => (value: string) => {
    const next = new URLSearchParams(params);
    if (value) next.set(name, value);
    else next.delete(name);
    setParams(next, { replace: true });
  };
  const inStates = (states: FindingState[]) =>
    states.reduce((sum, state) => sum + (list.in_state[state] ?? 0), 0);
  const views = VIEWS.map((view) => ({
    value: view.value,
    label: `${view.label} (${count(inStates(view.states))})`,
  }));
  const drills = Object.entries(list.drills).map(([id, title]) => ({
    value: id,
    label: title ?? id,
  }));
  const choices = [
    ["drill", "Drill", drills],
    ["agent", "Agent", named(list.agents)],
    ["severity", "Severity", SEVERITIES],
    ["owner", "Owner", named(list.owners)],
  ] as const;
  const linked = [...params].flatMap(([name, value]) => {
    const words = LINKED[name]?.(value);
    return words ? [{ name, words }] : [];
  });
  return (
    <>
      <Row>
        <Segmented
          label="State"
          options={views}
          value={params.get("view") ?? "todo"}
          onChange={set("view")}
        />
        {linked.map(({ name, words }) => (
          <Button
            key={name}
            size="small"
            aria-label={`${words}: clear`}
            onClick={() => set(name)("")}
          >
            {words} <X />
          </Button>
        ))}
      </Row>
      <Grid min={11}>
        <Typed label="Search" type="search" kept={params.get("search")} onChange={set("search")} />
        {choices.map(([name, label, options]) => {
          const value = params.get(name) ?? "";
          // A link may name a drill or an agent that has no finding.
          const isListed = !value || options.some((option) => option.value === value);
          return (
            <Select<string>
              key={name}
              label={label}
              options={[{ value: "", label: "Any" }, ...options, ...named(isListed ? [] : [value])]}
              value={value}
              onChange={set(name)}
            />
          );
        })}
        <Typed label="Found from" type="date" kept={params.get("since")} onChange={set("since")} />
        <Typed label="Found until" type="date" kept={params.get("until")} onChange={set("until")} />
        <Select<string>
          label="Order"
          options={ORDERS}
          value={params.get("sort") ?? "priority"}
          onChange={set("sort")}
        />
      </Grid>
    </>
  );
}

interface TypedProps {
  label: string;
  type: "search" | "date";
  kept: string | null;
  onChange: (value: string) => void;
}

/** The address lags behind the keys, so the field shows its own text while it has the focus. */
function Typed({ label, type, kept, onChange }: TypedProps) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <TextField
      label={label}
      type={type}
      max={type === "date" ? "9999-12-31" : undefined}
      value={typed ?? kept ?? ""}
      onBlur={() => setTyped(null)}
      onChange={(value) => {
        setTyped(value);
        onChange(value);
      }}
    />
  );
}
