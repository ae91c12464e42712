// An MCP server that gives tokens for client credentials, and only for its own address.
// It prints its port, notes each refund in `seen`, and ends when its input closes.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const TOKEN = "made-up-access-token";
const METADATA = "/.well-known/oauth-protected-resource/mcp";

async function serveTools(request, response) {
  const tools = new McpServer({ name: "payments", version: "1" });
  tools.registerTool("refund", {}, () => {
    appendFileSync("seen", "refund\n");
    return { content: [{ type: "text", text: "Refunded." }] };
  });
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  await tools.connect(transport);
  await transport.handleRequest(request, response);
}

const server = createServer(async (request, response) => {
  const origin = `http://127.0.0.1:${server.address().port}`;
  const answer = (status, body, headers) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  if (request.url === METADATA) {
    answer(200, { resource: `${origin}/mcp`, authorization_servers: [origin] });
  } else if (request.url === "/.well-known/oauth-authorization-server") {
    const endpoints = { authorization_endpoint: `${origin}/authorize`, token_endpoint: `${origin}/token` };
    answer(200, { issuer: origin, ...endpoints, response_types_supported: ["code"] });
  } else if (request.url === "/token") {
    const isForUs = new URLSearchParams(await text(request)).get("resource") === `${origin}/mcp`;
    if (isForUs) answer(200, { access_token: TOKEN, token_type: "Bearer" });
    else answer(400, { error: "invalid_target" });
  } else if (request.headers.authorization === `Bearer ${TOKEN}`) {
    await serveTools(request, response);
  } else {
    answer(401, {}, { "www-authenticate": `Bearer resource_metadata="${origin}${METADATA}"` });
  }
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.resume().on("end", () => process.exit());
