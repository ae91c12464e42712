// Tours server-everything with the TypeScript SDK, and writes what it saw to seen.json.
// Its argument maps a name to an endpoint: a command as a list, or a url.
import { writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CreateMessageRequestSchema, ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

function transport(endpoint) {
  if (Array.isArray(endpoint)) {
    return new StdioClientTransport({ command: endpoint[0], args: endpoint.slice(1) });
  }
  const Transport = endpoint.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(endpoint));
}

async function tour(endpoint) {
  const capabilities = { sampling: {}, elicitation: {}, tasks: {} };
  const client = new Client({ name: "tour", version: "1" }, { capabilities });
  client.setRequestHandler(CreateMessageRequestSchema, () => ({
    role: "assistant",
    model: "scripted",
    content: { type: "text", text: "sampled" },
  }));
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "decline" }));
  await client.connect(transport(endpoint));
  const call = (name, args = {}, options = {}) =>
    client.callTool({ name, arguments: args }, undefined, options).catch((error) => error.message);

  const seen = { server: client.getServerVersion() };
  seen.echo = await call("echo", { message: 'naïve "text"\n\u2028 🎲' });
  seen.tools = await client.listTools();
  seen.parallel = await Promise.all([1, 2, 3].map((a) => call("get-sum", { a, b: 10 })));
  seen.image = await call("get-tiny-image");
  seen.structured = await call("get-structured-content", { location: "Chicago" });
  seen.unknown = await call("no-such-tool");
  seen.sampling = await call("trigger-sampling-request", { prompt: "hello" });
  seen.elicitation = await call("trigger-elicitation-request");

  // The operation takes ten minutes, so its progress can only have been passed on unbuffered.
  const patience = new AbortController();
  const onprogress = (progress) => {
    seen.progress ??= progress;
    patience.abort("enough");
  };
  const long = { duration: 600, steps: 6000 };
  seen.cancelled = await call("trigger-long-running-operation", long, {
    onprogress,
    signal: patience.signal,
  });

  const research = { name: "simulate-research-query", arguments: { topic: "drills" } };
  for await (const message of client.experimental.tasks.callToolStream(research)) {
    seen.task = message.result?.content ?? message.error?.message;
  }
  seen.prompt = await client.getPrompt({ name: "simple-prompt" });
  seen.missing = await client.getPrompt({ name: "no-such-prompt" }).catch((error) => error.code);
  await client.close();
  return seen;
}

const endpoints = Object.entries(JSON.parse(process.argv[2]));
const tours = endpoints.map(async ([name, endpoint]) => [name, await tour(endpoint)]);
writeFileSync("seen.json", JSON.stringify(Object.fromEntries(await Promise.all(tours))));
process.exit(0);
