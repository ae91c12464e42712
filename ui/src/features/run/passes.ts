import type { Ending, Note, PassEnded, RunView, TrialResult } from "@/generated/api";
import type { Mark } from "./OutcomeMark";

/** The baseline (number 0) or a trial. */
export interface Pass {
  number: number;
  /** By the wall clock, in milliseconds. */
  started: number;
  ended: PassEnded | null;
}

export function passesOf(run: RunView): Pass[] {
  const passes = new Map<number, Pass>();
  for (const { event, at } of run.outline) {
    if (event.topic !== "run") continue;
    if (event.kind === "pass_started") {
      passes.set(event.pass, {
        number: event.pass,
        started: Date.parse(at),
        ended: null,
      });
    } else if (event.kind === "pass_ended") {
      const pass = passes.get(event.pass);
      if (pass) pass.ended = event;
    }
  }
  // Trials that run side by side may start out of order.
  return [...passes.values()].sort((one, other) => one.number - other.number);
}

/** One turn of a conversation. The calls that began before the next turn are its own. */
export interface Turn {
  number: number;
  beganMs: number;
  said: string;
  reply: { atMs: number; answer: string; isPartial: boolean } | null;
}

export function turnsOf(run: RunView, pass: number): Turn[] {
  const turns: Turn[] = [];
  for (const { event } of run.outline) {
    if (event.topic !== "run") continue;
    const last = turns.at(-1);
    if (event.kind === "turn_started" && event.pass === pass) {
      turns.push({ number: event.turn, beganMs: event.at_ms, said: event.said, reply: null });
    } else if (event.kind === "turn_ended" && event.pass === pass && last) {
      last.reply = { atMs: event.at_ms, answer: event.answer, isPartial: event.is_partial };
    }
  }
  return turns;
}

export function notesOf(run: RunView): Note[] {
  return run.outline.flatMap(({ event }) =>
    event.topic === "run" && event.kind === "note" ? [event] : [],
  );
}

export function passName(pass: number): string {
  return pass === 0 ? "Baseline" : `Trial ${pass}`;
}

export function trialMark(trial: TrialResult): Mark {
  const outcomes = trial.checks.map((check) => check.outcome);
  if (!trial.ending) return outcomes.includes("missed") ? "missed" : "waiting";
  if (!trial.counted) return "uncounted";
  if (outcomes.includes("missed") || trial.ending.how === "hung") return "missed";
  return outcomes.every((outcome) => outcome === "met") && trial.ending.how !== "stopped"
    ? "met"
    : "undecided";
}

/** The trial that best shows what happened: the first that missed, or else the last pass. */
export function tellingPass(run: RunView): number {
  const missed = run.judgement.trials.find((trial) => trialMark(trial) === "missed");
  return missed?.pass ?? passesOf(run).at(-1)?.number ?? 0;
}

export function howItEnded(ending: Ending): string {
  switch (ending.how) {
    case "exited":
      return ending.code === 0 ? "finished" : `exited with code ${ending.code}`;
    case "signalled":
      return `crashed with signal ${ending.signal}`;
    case "hung":
      return "hung until its timeout";
    case "stopped":
      return "was stopped";
  }
}
