import { useState } from "react";
import { useSearchParams } from "react-router";
import { Badge, Empty, LinkButton, Notice, Page, Sentence } from "@/components";
import { label } from "@/format";
import type { SweepView } from "@/generated/api";
import { paths } from "@/paths";
import { NO_FILTERS } from "../live/CallFilters";
import { PassView, type Tab } from "../live/PassView";
import { passesOf, passName } from "../run/passes";
import { STATES } from "./cells";

/** One pass of a sweep, shown as any run's is, with the faults that were chosen for it. */
export function SweepTrial({ sweep, pass: number }: { sweep: SweepView; pass: number }) {
  const [params, setParams] = useSearchParams();
  const [tab, setTab] = useState<Tab>("calls");
  const [filters, setFilters] = useState(NO_FILTERS);
  const { run } = sweep;
  const faults = sweep.faults[number] ?? [];
  const pass = passesOf(run).find((made) => made.number === number);
  const cell = sweep.result.cells.find((cell) => cell.pass === number);
  const surprises = run.judgement.surprises.filter(({ passes }) => passes.includes(number));
  const select = (call: number | null) =>
    setParams(
      { pass: String(number), ...(call !== null && { call: String(call) }) },
      { replace: true },
    );
  return (
    <Page
      fill
      title={`${passName(number)} of the sweep`}
      lead={<Sentence>{faults.join(", and ") || "It had no fault."}</Sentence>}
      actions={
        <LinkButton variant="primary" to={paths.sweep(run.summary.id)}>
          Back to the sweep
        </LinkButton>
      }
    >
      {surprises.length > 0 && (
        <Notice tone="warn" title="Seen in this trial">
          {surprises
            .map(({ kind, tool }) => (tool ? `${label(kind)} on ${tool}` : label(kind)))
            .join(" · ")}
        </Notice>
      )}
      {pass ? (
        <PassView
          run={{ ...run, faults, switched_on: faults.map(() => true) }}
          pass={pass}
          picker={
            <Badge tone={cell && STATES[cell.state].tone}>
              {cell ? STATES[cell.state].word : passName(number)}
            </Badge>
          }
          tab={tab}
          onTab={setTab}
          filters={filters}
          onFilters={setFilters}
          selected={params.has("call") ? Number(params.get("call")) : null}
          onSelect={select}
        />
      ) : (
        <Empty title="The sweep has not made this trial">Pick a cell of its grid.</Empty>
      )}
    </Page>
  );
}
