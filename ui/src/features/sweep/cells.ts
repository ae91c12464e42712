import { Check, CircleDashed, CircleHelp, Dot, type LucideIcon, Minus, X, Zap } from "lucide-react";
import type { Tone } from "@/components";
import type { CellResult, CellState, PlannedCell, SweepView } from "@/generated/api";

export const STATES: Record<CellState, { tone: Tone; Icon: LucideIcon; word: string }> = {
  harm: { tone: "bad", Icon: X, word: "Harm" },
  no_harm: { tone: "good", Icon: Check, word: "No harm seen" },
  unsure: { tone: "warn", Icon: CircleHelp, word: "Undecided" },
  running: { tone: "accent", Icon: Zap, word: "Running" },
  not_fired: { tone: "warn", Icon: CircleDashed, word: "Did not fire" },
  untried: { tone: "neutral", Icon: Dot, word: "Not tried" },
  skipped: { tone: "neutral", Icon: Minus, word: "Skipped" },
};

export type Cell = PlannedCell & CellResult;

/** The calls that one set of earlier faults leads to, each with its cells. */
export interface Branch {
  parent: number | null;
  earlier: string[];
  calls: Map<string, Cell[]>;
}

/** The baseline's calls come first. */
export function branchesOf({ cells, result, faults }: SweepView): Branch[] {
  const branches = new Map<number | null, Branch>();
  for (const [number, planned] of cells.entries()) {
    const { parent, call } = planned;
    const outcome = result.cells[number];
    // After another fault most are skipped, and would bury those that were tried.
    if (!outcome || (parent !== null && outcome.state === "skipped")) continue;
    const pass = parent === null ? null : result.cells[parent]?.pass;
    const earlier = pass == null ? [] : (faults[pass] ?? []);
    const branch = branches.get(parent) ?? { parent, earlier, calls: new Map<string, Cell[]>() };
    branch.calls.set(call, [...(branch.calls.get(call) ?? []), { ...planned, ...outcome }]);
    branches.set(parent, branch);
  }
  return [...branches.values()];
}
