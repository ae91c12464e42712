import type { Call, Drill } from "@/generated/api";

export function callName(call: Pick<Call, "dependency" | "tool">): string {
  return call.tool ? `${call.dependency}.${call.tool}` : call.dependency;
}

/** Models first, then what is faulted, so that cause and effect are side by side. */
export function lanesOf(drill: Drill | null): string[] {
  const rank = (name: string) => {
    if (["openai", "anthropic"].includes(drill?.dependencies[name]?.protocol ?? "")) return 0;
    return drill?.faults.some((it) => it.target.split(".")[0] === name) ? 1 : 2;
  };
  return Object.keys(drill?.dependencies ?? {}).sort((a, b) => rank(a) - rank(b));
}

/** A call as it stood at a moment of its pass, so that a replay gives nothing away early. */
export function asOf(call: Call, ms: number | null): Call {
  if (ms === null || (call.ended_ms !== null && call.ended_ms <= ms)) return call;
  const did = call.did === "not_forwarded" ? call.did : "unknown";
  return { ...call, ended_ms: null, did, got: "nothing", reply: "", delivered: null, model: null };
}

/** The start of a reply, for reading across a room: JSON loses its braces and quotes. */
function oneLine(text: string): string {
  const line = text.slice(0, 300).replace(/\s+/g, " ").trim();
  if (!/^\[?\s?\{\s?"/.test(line)) return line;
  return line
    .replace(/^\{|\}$/g, "")
    .replace(
      /"((?:[^"\\]|\\.)*)"?|([,:]) ?/g,
      (_, text?: string, mark?: string) => text ?? `${mark} `,
    )
    .trim();
}

export function whatTheToolDid(call: Call): string {
  if (call.did === "not_forwarded")
    return call.ended_ms === null ? "Not reached yet" : "Never reached";
  if (call.did === "unknown")
    return call.ended_ms === null ? "Working…" : "Reached; its outcome is unknown";
  if (call.did === "failed") return `Failed: ${oneLine(call.reply) || "no message"}`;
  const said = call.model?.text ? `“${oneLine(call.model.text)}”` : "";
  const asked = call.model?.tool_calls.map((it) => it.name).join(", ");
  return (
    [said, asked && `Asked for ${asked}`].filter(Boolean).join(" ") ||
    oneLine(call.reply) ||
    "Succeeded"
  );
}

export function whatTheAgentGot(call: Call): string {
  switch (call.got) {
    case "same":
      return "The same";
    case "error":
      return call.status && call.status >= 400 ? `Error ${call.status}` : "An error";
    case "altered":
      return "An altered reply";
    case "disconnected":
      return "A broken connection";
    case "nothing":
      return call.ended_ms === null ? "Waiting…" : "No reply";
  }
}

/** Indents JSON without parsing its values, so that a long id or `80.00` is shown as it was sent. */
export function indent(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newline = (change: number) => `\n${"  ".repeat(Math.min((depth += change), 20))}`;
  return text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") return token + newline(1);
    if (token === "}" || token === "]") return newline(-1) + token;
    if (token === ",") return token + newline(0);
    return token === ":" ? ": " : token.trim();
  });
}
