// The same as provider_client.py, for Node's SDKs: provider_client.mjs SDK ENDPOINTS CASES.
import { writeFileSync } from "node:fs";

const SYSTEM = "Be brief.";
const RESULT = { amount: 80 };

async function vercelApis(url) {
  const { generateText, jsonSchema, streamText, tool } = await import("ai");
  const { createGoogleGenerativeAI } = await import("@ai-sdk/google");
  const model = createGoogleGenerativeAI({ baseURL: `${url}/v1beta`, apiKey: "test" })("m");
  const tools = { lookup: tool({ inputSchema: jsonSchema({ type: "object" }) }) };

  async function gemini(seen, prompt, isStream, hasResult) {
    const messages = [{ role: "user", content: prompt }];
    if (hasResult) {
      const call = { toolCallId: "t", toolName: "lookup" };
      const output = { type: "json", value: RESULT };
      messages.push({ role: "assistant", content: [{ type: "tool-call", ...call, input: { order: 2077 } }] });
      messages.push({ role: "tool", content: [{ type: "tool-result", ...call, output }] });
    }
    const request = { model, tools, system: SYSTEM, messages, maxRetries: 0 };
    const take = (part) => {
      if (part.type === "error") throw part.error;
      if (part.type === "text" || part.type === "text-delta") seen.text += part.text;
      if (part.type === "tool-call") seen.arguments += JSON.stringify(part.input);
      if (part.type === "finish") seen.finish = part.rawFinishReason ?? null;
      seen.is_signed ||= Boolean(part.providerMetadata?.google?.thoughtSignature);
    };
    if (isStream) {
      for await (const part of streamText({ ...request, onError() {} }).fullStream) take(part);
    } else {
      const { content, rawFinishReason } = await generateText(request);
      [...content, { type: "finish", rawFinishReason }].forEach(take);
    }
  }
  return { gemini };
}

async function bedrockApis(url, isDirect) {
  const { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } =
    await import("@aws-sdk/client-bedrock-runtime");
  const { NodeHttpHandler } = await import("@smithy/node-http-handler");
  const client = new BedrockRuntimeClient({
    endpoint: url,
    region: "us-east-1",
    credentials: { accessKeyId: "test", secretAccessKey: "test" },
    maxAttempts: 1,
    // The SDK's own choice is HTTP/2, which only the proxy speaks here.
    ...(isDirect && { requestHandler: new NodeHttpHandler() }),
  });

  async function converse(seen, prompt, isStream, hasResult) {
    const messages = [{ role: "user", content: [{ text: prompt }] }];
    if (hasResult) {
      const toolUse = { toolUseId: "t", name: "lookup", input: { order: 2077 } };
      const toolResult = { toolUseId: "t", content: [{ json: RESULT }] };
      messages.push({ role: "assistant", content: [{ toolUse }] });
      messages.push({ role: "user", content: [{ toolResult }] });
    }
    const request = { modelId: "us.m:0", system: [{ text: SYSTEM }], messages };
    const take = (block = {}) => {
      const input = block.toolUse?.input ?? "";
      seen.text += block.text ?? "";
      seen.arguments += typeof input === "string" ? input : JSON.stringify(input);
      seen.is_signed ||= JSON.stringify(block.reasoningContent ?? "").includes("signature");
    };
    if (isStream) {
      for await (const event of (await client.send(new ConverseStreamCommand(request))).stream) {
        take(event.contentBlockDelta?.delta);
        seen.finish = event.messageStop?.stopReason ?? seen.finish;
      }
    } else {
      const reply = await client.send(new ConverseCommand(request));
      seen.finish = reply.stopReason;
      reply.output.message.content.forEach(take);
    }
  }
  return { converse };
}

async function ask(api, name, isStream, hasResult = false) {
  const seen = { text: "", arguments: "", is_signed: false, finish: null };
  try {
    await api(seen, `case ${name};`, isStream, hasResult);
  } catch (error) {
    seen.raised = [error.name, error.statusCode].filter(Boolean).join(" ") + `: ${error.message}`;
  }
  if (seen.arguments.endsWith("}")) seen.order = JSON.parse(seen.arguments).order;
  return name === "looping" && !hasResult ? ask(api, name, isStream, true) : seen;
}

const connect = { gemini: vercelApis, bedrock: bedrockApis }[process.argv[2]];
const [endpoints, cases] = process.argv.slice(3).map((text) => JSON.parse(text));
const proxied = await connect(endpoints.proxied, false);
const direct = await connect(endpoints.direct, true);
const results = {};
for (const api of Object.keys(proxied)) {
  for (const form of ["whole", "stream"]) {
    results[`direct ${api} ${form}`] = await ask(direct[api], "clear", form === "stream");
    for (const name of cases) {
      results[`${name} ${api} ${form}`] = await ask(proxied[api], name, form === "stream");
    }
  }
}
writeFileSync("seen.json", JSON.stringify(results));
process.exit();
