import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useCall } from "@/backend";
import { Card, Loaded, Segmented } from "@/components";
import { count } from "@/format";
import type { RunView } from "@/generated/api";
import { ObserverQuestions } from "../connect/ObserverQuestions";
import { Conversation } from "../run/Conversation";
import { Notes } from "../run/Notes";
import { notesOf, type Pass, turnsOf } from "../run/passes";
import { AgentOutput } from "./AgentOutput";
import { CallDetail } from "./CallDetail";
import { CallFilters, filterQuery, type Filters } from "./CallFilters";
import { lanesOf } from "./calls";
import { CallTable } from "./CallTable";
import { Faults } from "./Faults";
import styles from "./Live.module.css";
import { Predictions, useChecks } from "./Predictions";
import { type Range, roomFor, within } from "./range";
import { Scrubber } from "./Scrubber";
import { StopConditions } from "./StopConditions";
import { Timeline } from "./Timeline";
import { PAGE, pageOf } from "./useCallPages";
import { useElapsed, usePerPass, useReplay, useSettled } from "./useClock";
import { ZoomButtons } from "./ZoomButtons";

export type Tab = "calls" | "turns" | "output";

interface PassViewProps {
  run: RunView;
  pass: Pass;
  picker: ReactNode;
  tab: Tab;
  onTab: (tab: Tab) => void;
  filters: Filters;
  onFilters: (filters: Filters) => void;
  selected: number | null;
  onSelect: (call: number | null) => void;
}

/** One pass, live or replayed: its timeline and calls, beside what the drill makes of them. */
export function PassView({
  run,
  pass,
  picker,
  tab,
  onTab,
  filters,
  onFilters,
  selected,
  onSelect,
}: PassViewProps) {
  const id = run.summary.id;
  const going = run.live && !pass.ended;
  const elapsed = useElapsed(pass.started, going);
  // A pass has no recorded end if Drillbook died in it; its last call is all that is known.
  const last = useCall(
    "get_pass_length",
    { run: id, pass: pass.number },
    { enabled: !going && !pass.ended },
  );
  const length = going ? elapsed : (pass.ended?.at_ms ?? last.data ?? 0);
  const replay = useReplay(pass.number, length);
  const { moment } = replay;
  const [zoomed, setZoomed] = usePerPass<Range>(pass.number);
  const room = roomFor(length, going);
  const range = zoomed ?? { from: 0, to: room };
  const onZoom = (to: Range) => setZoomed(within(to, room));

  const until = Math.min(zoomed?.to ?? Infinity, moment ?? Infinity);
  const query = {
    ...filterQuery({ ...filters, search: useSettled(filters.search) }),
    pass: pass.number,
    from_ms: zoomed?.from,
    until_ms: until < Infinity ? until : undefined,
    as_of_ms: moment ?? undefined,
  };
  const first = useQuery(pageOf(id, query, 0));
  const crowded = (first.data?.total ?? 0) > PAGE;
  const buckets = useCall(
    "list_call_buckets",
    { run: id, query, span_ms: range.to - range.from },
    { enabled: crowded, keep: true },
  );
  const checks = useChecks(run, pass.number, moment);
  const blamed = new Set(
    checks.flatMap((check) => (check.outcome === "missed" ? check.calls : [])),
  );
  const providers = useCall("list_model_providers", null);
  const lanes = lanesOf(run.summary.drill, providers.data ?? []);
  const now = going ? elapsed : moment;
  const follow = going || moment !== null;
  const picking = { blamed, selected, onSelect };
  const selectedAt = first.data?.calls.find((call) => call.id === selected)?.began_ms;
  return (
    <div className={styles.live}>
      <div className={styles.main}>
        <Card>
          <div className={styles.toolbar}>
            {picker}
            <ZoomButtons range={range} zoomed={zoomed !== null} onZoom={onZoom} />
          </div>
          <Timeline
            lanes={lanes}
            range={range}
            marks={crowded ? (buckets.data ?? { calls: [] }) : { calls: first.data?.calls ?? [] }}
            calls={first.data?.actions ?? 0}
            notes={notesOf(run).filter(
              (note) => note.pass === pass.number && note.at_ms !== null && note.at_ms <= until,
            )}
            now={now}
            onZoom={onZoom}
            {...picking}
          />
          {!going && <Scrubber replay={replay} length={length} />}
        </Card>
        <Card>
          <div className={styles.toolbar}>
            <Segmented<Tab>
              label="View"
              options={[
                { value: "calls", label: `Calls (${count(first.data?.actions ?? 0)})` },
                ...(run.summary.drill?.agent.conversation
                  ? [{ value: "turns" as const, label: "Conversation" }]
                  : []),
                { value: "output", label: "Agent's output" },
              ]}
              value={tab}
              onChange={onTab}
            />
            {tab === "calls" && (
              <CallFilters lanes={lanes} filters={filters} onChange={onFilters} />
            )}
          </div>
          <div className={styles.pane} data-shared={selected !== null}>
            {tab === "turns" ? (
              <div className={styles.output} role="group" aria-label="The turns" tabIndex={0}>
                <Conversation
                  run={id}
                  pass={pass.number}
                  turns={turnsOf(run, pass.number)}
                  moment={moment}
                  onSelect={onSelect}
                />
              </div>
            ) : tab === "output" ? (
              <AgentOutput run={id} pass={pass.number} moment={moment} follow={follow} />
            ) : (
              <Loaded query={first}>
                {(page) =>
                  page.total > 0 ? (
                    <CallTable
                      run={id}
                      query={query}
                      first={page}
                      follow={follow && selected === null}
                      {...picking}
                    />
                  ) : (
                    <p className={styles.nothing}>
                      {whyNoCalls(
                        Boolean(zoomed ?? query.search) || filters.show !== "all",
                        follow,
                      )}
                    </p>
                  )
                }
              </Loaded>
            )}
          </div>
        </Card>
        {selected !== null && (
          <CallDetail
            run={id}
            id={selected}
            moment={moment}
            faults={run.faults}
            onClose={() => onSelect(null)}
          />
        )}
      </div>
      <div className={styles.side}>
        {run.summary.opened.purpose !== "baseline" && (
          <Predictions run={run} pass={pass.number} checks={checks} atEnd={moment === null} />
        )}
        {run.own && <ObserverQuestions run={run} />}
        <Faults run={run} pass={pass} going={going} />
        {run.live && <StopConditions run={run} pass={pass.number} elapsed={length} />}
        <Notes
          run={run}
          pin={{ pass: pass.number, at_ms: selectedAt ?? now ?? length, call: selected }}
        />
      </div>
    </div>
  );
}

function whyNoCalls(narrowed: boolean, going: boolean): string {
  if (narrowed) return "No call matches. Clear the search, the filter or the zoom.";
  return going
    ? "Waiting for the agent's first call…"
    : "The agent made no call through Drillbook. Its output may say why.";
}
