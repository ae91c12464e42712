import { useState } from "react";
import { useSearchParams } from "react-router";
import { Empty } from "@/components";
import type { RunView } from "@/generated/api";
import { passesOf, tellingPass } from "../run/passes";
import { NO_FILTERS } from "./CallFilters";
import { PassPicker } from "./PassPicker";
import { PassView, type Tab } from "./PassView";

/** Follows the newest pass of a live run, until the reader picks an earlier one. */
export function LiveRun({ run }: { run: RunView }) {
  const [params, setParams] = useSearchParams();
  const [tab, setTab] = useState<Tab>(run.summary.drill?.agent.conversation ? "turns" : "calls");
  const [filters, setFilters] = useState(NO_FILTERS);
  // A run that ends while it is watched stays on its last pass.
  const [watched] = useState(run.live);
  const passes = passesOf(run);
  // Of trials that run side by side, the one that has been going longest.
  const newest = (run.live ? passes.find((one) => !one.ended) : undefined) ?? passes.at(-1);
  const asked = params.has("pass")
    ? Number(params.get("pass"))
    : watched
      ? newest?.number
      : tellingPass(run);
  const pass = passes.find((candidate) => candidate.number === asked) ?? newest;
  if (!pass) {
    return run.live ? (
      <Empty title="Starting the agent">Its calls appear here as they happen.</Empty>
    ) : (
      <Empty title="The agent never started">The run ended first. Its debrief says why.</Empty>
    );
  }
  const show = (number: number, call: number | null) => {
    const following = run.live && number === newest?.number && call === null;
    const pinned = { pass: String(number), ...(call !== null && { call: String(call) }) };
    setParams(following ? {} : pinned, { replace: true });
  };
  return (
    <PassView
      run={run}
      pass={pass}
      picker={
        <PassPicker
          run={run}
          passes={passes.map((listed) => listed.number)}
          pass={pass.number}
          onPick={(number) => show(number, null)}
        />
      }
      tab={tab}
      onTab={setTab}
      filters={filters}
      onFilters={setFilters}
      selected={params.has("call") ? Number(params.get("call")) : null}
      onSelect={(call) => show(pass.number, call)}
    />
  );
}
