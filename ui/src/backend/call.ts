import { invoke, isTauri } from "@tauri-apps/api/core";
import type { ApiError, Commands, Problem } from "@/generated/api";

export type Command = keyof Commands;
export type Input<Name extends Command> = Commands[Name]["input"];
export type Output<Name extends Command> = Commands[Name]["output"];

/** The engine's refusal or failure. Its message names the cause and the fix. */
export class EngineError extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** For a drill file that does not load. */
    readonly problems: Problem[] = [],
  ) {
    super(message);
  }
}

/** Runs one of the engine's commands: through the shell in the app, over HTTP in a browser. */
export async function call<Name extends Command>(
  name: Name,
  input: Input<Name>,
): Promise<Output<Name>> {
  try {
    return await (isTauri()
      ? invoke<Output<Name>>("call", { name, input })
      : overHttp(name, input));
  } catch (thrown) {
    throw asEngineError(thrown);
  }
}

async function overHttp<Name extends Command>(
  name: Name,
  input: Input<Name>,
): Promise<Output<Name>> {
  const response = await fetch(`/call/${name}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(input),
  });
  const body: unknown = await response.json();
  if (!response.ok) throw body;
  return body as Output<Name>;
}

function asEngineError(thrown: unknown): EngineError {
  if (thrown && typeof thrown === "object" && "code" in thrown && "message" in thrown) {
    const { code, message, problems } = thrown as ApiError;
    return new EngineError(code, message, problems);
  }
  return new EngineError("unreachable", `Drillbook's engine did not answer: ${String(thrown)}`);
}
