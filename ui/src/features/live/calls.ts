import type { Drill, ModelProvider } from "@/generated/api";

/** Models first, then what is faulted, so that cause and effect are side by side. */
export function lanesOf(drill: Drill | null, providers: ModelProvider[]): string[] {
  const rank = (name: string) => {
    const protocol = drill?.dependencies[name]?.protocol;
    if (providers.some((provider) => provider.protocol === protocol)) return 0;
    return drill?.faults.some((fault) => fault.target.split(".")[0] === name) ? 1 : 2;
  };
  return Object.keys(drill?.dependencies ?? {}).sort((a, b) => rank(a) - rank(b));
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
