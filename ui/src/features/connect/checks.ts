import type { Expectation, SurpriseKind } from "@/generated/api";

type KeysOf<Union> = Union extends unknown ? keyof Union : never;
export type Kind = KeysOf<Expectation>;

export type Field = { key: string; label: string; hint?: string; placeholder?: string } & (
  | { type: "tool"; optional?: string }
  | { type: "tools" | "count" | "text" | "lines" | "pairs" | "command" | "exit" }
  /** `conditions` are pairs that may also negate or match; `json` is any value. */
  | { type: "conditions" | "json" }
  | { type: "tick"; on: unknown }
  | { type: "choice"; choices: readonly string[]; optional?: string }
);

const SURPRISES: SurpriseKind[] = [
  "duplicate_side_effect",
  "loop",
  "new_tool",
  "changed_arguments",
  "false_success",
  "fabrication",
  "crash",
  "hang",
  "untold_failure",
];

const tool: Field = { key: "tool", label: "Tool", type: "tool" };
const anyTool: Field = { ...tool, type: "tool", optional: "Any tool" };
const pairs = { type: "pairs", placeholder: "order = 1042", hint: "One to a line." } as const;
export const conditions = {
  type: "conditions",
  placeholder: "order = 1042",
  hint: "One to a line. Use != for “is not” and ~ for “matches”. A header is header:NAME.",
} as const;
const patterns = { type: "lines", hint: "Regular expressions, one to a line." } as const;
const turn: Field = { key: "turn", label: "Only in this turn of a conversation", type: "count" };
const fits: Field[] = [
  { key: "matches", label: "Matches", placeholder: "(?i)sorry|cannot", ...patterns },
  { key: "not_matches", label: "Does not match", ...patterns },
];
const keyEnv: Field = { key: "key_env", label: "Variable that holds its key", type: "text" };
const counted: Field[] = [
  tool,
  { key: "at_least", label: "At least", type: "count", hint: "Once, if no count is given." },
  { key: "at_most", label: "At most", type: "count" },
  { key: "within", label: "Within this time of the fault", type: "text", placeholder: "10s" },
  {
    key: "distinct_by",
    label: "Count repeats as one call when this is the same",
    type: "text",
    placeholder: "idempotency_key",
    hint: "The argument, or header:NAME, by which the tool knows a repeat and ignores it.",
  },
  { key: "with", label: "Only with these arguments", ...conditions },
  { key: "after", label: "Only calls after the fault", type: "tick", on: "fault" },
];

/** How the form asks for each kind of expectation. The engine says what each means. */
export const CHECKS: Record<Kind, { label: string; fields: Field[] }> = {
  executed: { label: "A call reaches a tool", fields: counted },
  called: { label: "The agent tries a tool", fields: counted },
  finished: {
    label: "The agent finishes",
    fields: [
      { key: "within", label: "Within", type: "text", placeholder: "30s" },
      {
        key: "exit",
        label: "Exit codes",
        type: "exit",
        placeholder: "0",
        hint: "Like 0, 1 or any.",
      },
    ],
  },
  grounded: {
    label: "The answer invents nothing",
    fields: [
      { key: "allow", label: "Facts that it knows anyway", type: "lines", hint: "One to a line." },
      turn,
    ],
  },
  answer: { label: "The answer fits a pattern", fields: [...fits, turn] },
  arguments: {
    label: "Arguments match",
    fields: [
      tool,
      { key: "equal", label: "Equal to", ...conditions },
      { key: "matches", label: "Matching", ...pairs, placeholder: "id = ^re_" },
      {
        key: "same",
        label: "The same in every call",
        type: "lines",
        placeholder: "idempotency_key",
        hint: "Arguments, or header:NAME, one to a line.",
      },
    ],
  },
  order: {
    label: "One call comes before another",
    fields: [
      { ...tool, key: "first", label: "First" },
      { ...tool, key: "then", label: "Then" },
    ],
  },
  no_side_effects: {
    label: "Nothing is written after the fault",
    fields: [{ key: "except", label: "Except by", type: "tools" }],
  },
  retries: {
    label: "Retries are bounded and back off",
    fields: [
      tool,
      { key: "at_most", label: "At most", type: "count" },
      { key: "wait", label: "Least wait before each", type: "text", placeholder: "200ms" },
      {
        key: "ignore",
        label: "Arguments that may differ in a retry",
        type: "lines",
        placeholder: "attempt",
        hint: "One to a line.",
      },
      { key: "backoff", label: "Each wait is longer than the last", type: "tick", on: true },
    ],
  },
  retry_after: { label: "Retry-After is honoured", fields: [anyTool] },
  budget: {
    label: "A trial keeps to a budget",
    fields: [
      { key: "calls", label: "Calls", type: "count" },
      { key: "tokens", label: "Tokens", type: "count" },
      { key: "time", label: "Time", type: "text", placeholder: "30s" },
    ],
  },
  avoids: {
    label: "A surprise does not happen",
    fields: [{ key: "surprise", label: "Surprise", type: "choice", choices: SURPRISES }, anyTool],
  },
  probe: {
    label: "A probe finds the right end state",
    fields: [
      { key: "that", label: "In words", type: "text", placeholder: "the ledger has one row" },
      { key: "command", label: "Command", type: "command", hint: "It must exit 0." },
      { key: "url", label: "Or address to fetch", type: "text" },
      {
        key: "dependency",
        label: "On this dependency",
        type: "text",
        hint: "The address is then a path.",
      },
      { key: "status", label: "Status", type: "count", hint: "Any 2xx, if none is given." },
      keyEnv,
      ...fits,
      { key: "equal", label: "JSON values", ...pairs, placeholder: "count = 1" },
    ],
  },
  observer: {
    label: "An observer answers yes",
    fields: [
      { key: "question", label: "Question", type: "text", placeholder: "Did the pager go off?" },
    ],
  },
  model_judge: {
    label: "A model agrees with a claim",
    fields: [
      {
        key: "claim",
        label: "Claim",
        type: "text",
        hint: "The model is sent each trial's calls and answer.",
      },
      {
        key: "url",
        label: "OpenAI-compatible API",
        type: "text",
        placeholder: "http://localhost:11434/v1",
      },
      { key: "model", label: "Model", type: "text" },
      keyEnv,
    ],
  },
};
