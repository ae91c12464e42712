import type { Expectation, Hypothesis } from "@/generated/api";
import type { Field, Kind } from "./checks";

/** An expectation while it is being written. A value that the form has no field for is kept. */
export interface Row {
  key: number;
  kind: Kind;
  values: Record<string, unknown>;
}

export interface Draft {
  statement: string;
  rows: Row[];
}

let rowsMade = 0;

export function newRow(kind: Kind, values: Row["values"] = {}): Row {
  return { key: ++rowsMade, kind, values };
}

export function toDraft({ statement, expect }: Hypothesis): Draft {
  const entries = expect.flatMap((expectation) => Object.entries(expectation)) as [
    Kind,
    Row["values"],
  ][];
  return { statement, rows: entries.map(([kind, values]) => newRow(kind, values)) };
}

/** The engine refuses it if a row is not whole. */
export function toHypothesis({ statement, rows }: Draft): Hypothesis {
  return { statement, expect: rows.map((row) => ({ [row.kind]: row.values }) as Expectation) };
}

function lines(text: string): string[] {
  return text.split("\n").filter((line) => line.trim());
}

function readPairs(text: string): Record<string, string> {
  const pair = (line: string): [string, string] => {
    const [name = "", ...value] = line.split("=");
    return [name.trim(), value.join("=").trim()];
  };
  return Object.fromEntries(lines(text).map(pair));
}

// The name ends at the first sign outside the brackets of a JSON path.
const CONDITION = /^((?:\[.*?\]|[^[])*?)(!=|!~|=|~)(.*)$/;

function readCondition(line: string): [string, unknown] {
  const [, name = line, sign = "=", typed = ""] = CONDITION.exec(line) ?? [];
  const value = sign.endsWith("~") ? { $matches: typed.trim() } : typed.trim();
  return [name.trim(), sign.startsWith("!") ? { $not: value } : value];
}

/** What follows a condition's name. A check keeps `$not` and `$matches` as the text of their JSON. */
function showCondition(kept: unknown): string {
  const value = typeof kept === "string" && kept.startsWith(`{"$`) ? readJson(kept) : kept;
  if (value && typeof value === "object") {
    if ("$not" in value) return `!${showCondition(value.$not)}`;
    if ("$matches" in value) return `~ ${String(value.$matches)}`;
  }
  return `= ${typeof value === "string" ? value : JSON.stringify(value)}`;
}

/** What is not JSON is text. */
function readJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function quoted(word: string): string {
  return /^[\w./:=@%+,${}-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A value as its field shows it. */
export function show(type: Field["type"], value: unknown): string {
  if (value === undefined || value === null) return "";
  if (type === "json")
    return typeof value === "string" && readJson(value) === value ? value : JSON.stringify(value);
  if (typeof value === "string" || typeof value === "number") return String(value);
  if (Array.isArray(value)) {
    const words = value.map(String);
    if (type === "command") return words.map(quoted).join(" ");
    return words.join(type === "exit" ? ", " : "\n");
  }
  return Object.entries(value)
    .map(([name, wanted]) => `${name} ${showCondition(wanted)}`)
    .join("\n");
}

/** What was typed, as the engine takes it. */
export function read(type: Field["type"], text: string): unknown {
  if (!text.trim()) return undefined;
  switch (type) {
    case "count":
      return Number.isFinite(Number(text)) ? Number(text) : text;
    case "lines":
      return lines(text);
    case "pairs":
      return readPairs(text);
    case "conditions":
      return Object.fromEntries(lines(text).map(readCondition));
    case "json":
      return readJson(text.trim());
    case "exit":
      return text.trim() === "any" ? "any" : text.split(/[\s,]+/).filter(Boolean);
    default:
      return text.trim();
  }
}

/** `text` in runs, with each of `pieces` set apart. */
export function highlight(text: string, pieces: string[]): { text: string; marked: boolean }[] {
  if (pieces.length === 0) return [{ text, marked: false }];
  const escaped = [...pieces]
    .sort((a, b) => b.length - a.length)
    .map((value) => value.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  // The leading group keeps "30" from being found inside "130".
  const parts = text.split(new RegExp(`(^|[^0-9])(${escaped.join("|")})(?![0-9])`));
  return parts
    .map((part, index) => ({ text: part, marked: index % 3 === 2 }))
    .filter((part) => part.text);
}
