import { label } from "@/format";
import { conditions, type Field } from "../connect/checks";

const time = (example: string) => ({ type: "text", placeholder: `like ${example}` }) as const;

const OF_A_KIND: Field[] = [
  { key: "by", label: "Late by", ...time("2s") },
  { key: "jitter", label: "Give or take", ...time("200ms") },
  { key: "status", label: "HTTP status", type: "count" },
  { key: "code", label: "JSON-RPC code", type: "count" },
  { key: "message", label: "Its words", type: "text" },
  { key: "retry_after", label: "The wait that it asks for", ...time("5s") },
  { key: "bytes", label: "Bytes", type: "count" },
  { key: "every", label: "Pause between pieces", ...time("100ms") },
  {
    key: "inside",
    label: "Cut a model's reply inside",
    type: "choice",
    choices: ["text", "arguments", "last-value"],
    optional: "Anywhere",
  },
  { key: "path", label: "Field", type: "text", placeholder: "$.amount" },
  { key: "value", label: "Its new value", type: "json", hint: "Text or JSON. Empty is null." },
  { key: "with", label: "The reply", type: "json", hint: "Text or JSON." },
  { key: "headers", label: "Headers", type: "pairs", placeholder: "Retry-After = 5" },
  {
    key: "rename",
    label: "New names of arguments",
    type: "pairs",
    placeholder: "order_id = order",
  },
  { key: "run", label: "Command that causes it", type: "command" },
  { key: "undo", label: "Command that undoes it", type: "command" },
];

export const TARGET: Field = { key: "target", label: "Target", type: "tool" };

export const CALLS: Field = {
  key: "calls",
  label: "Which calls",
  type: "count",
  placeholder: "all",
  hint: "1 is the first. Or 2-4, or all.",
};

/** The finer ways to say when a fault fires. */
export const TRIGGERS: Field[] = [
  { key: "chance", label: "Chance for each call", type: "count", placeholder: "like 0.3" },
  { key: "when", label: "Only with these arguments", ...conditions },
  {
    key: "matches",
    label: "Only requests that match",
    type: "text",
    hint: "A regular expression.",
  },
  { key: "after", label: "Only after a call to", type: "tool", optional: "No other call" },
  { key: "turn", label: "Only in this turn of a conversation", type: "count" },
  { key: "from", label: "Only once the trial has run", ...time("5s") },
  { key: "for", label: "It lasts", ...time("30s") },
  {
    key: "manual",
    label: "It starts switched off, to be switched on by hand",
    type: "tick",
    on: true,
  },
];

/** How the form asks for one of a kind's own keys. The engine says which those are. */
export function fieldFor(key: string): Field {
  return OF_A_KIND.find((field) => field.key === key) ?? { key, label: label(key), type: "json" };
}
