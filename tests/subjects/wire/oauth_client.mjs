// Signs in to an MCP server with client credentials, and calls its tool: oauth_client.mjs URL.
import { ClientCredentialsProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const clientSecret = process.env.MCP_CLIENT_SECRET;
const authProvider = new ClientCredentialsProvider({ clientId: "agent", clientSecret });
const client = new Client({ name: "agent", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider }));
process.stdout.write((await client.callTool({ name: "refund" })).content[0].text);
await client.close();
