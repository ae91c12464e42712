import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { audit, folder, freePort, press, see, startBridge } from "./harness";

const AGENT = `set -e
refund() { curl -sf -X POST https://api.pay.test/refunds; }
curl -sf https://orders.test/orders/1042
curl -s https://stats.test/ || true
refund || refund
`;

test("an agent with built-in hosts goes from its bare command to a finding", async () => {
  const requests: string[] = [];
  const port = await freePort();
  const staging = createServer((request, reply) => {
    requests.push(`${request.method} ${request.url}`);
    reply.end("{}");
  }).listen(port, "127.0.0.1");
  onTestFinished(() => void staging.close());
  const team = folder();
  writeFileSync(join(team, "agent.sh"), AGENT);
  const page = await (await startBridge(folder())).open("/drills");
  const lead = async (host: string, name: string) => {
    await press(page, `Add https://${host}`);
    const fields = page.getByRole("group", { name, exact: true });
    await fields.getByLabel("Where that should lead").fill(`http://127.0.0.1:${port}`);
  };

  await page.getByRole("link", { name: "Connect an agent" }).first().click();
  await page.getByLabel("Its folder").fill(team);
  await page.getByLabel("The command that starts its task").fill("sh agent.sh");
  await press(page, "See where it goes");
  await lead("orders.test", "orders");
  expect(requests).toEqual([]);
  await press(page, "Run a baseline");
  await see(page, "api.pay.test:443");
  await press(page, "Say where they lead");
  await lead("api.pay.test", "pay");
  await audit(page, "connect-discovered");
  await press(page, "Run a baseline");
  await press(page, /^Pick: pay.* does its work, then reports an error/);
  expect(requests).toEqual(["GET /orders/1042", "GET /orders/1042", "POST /refunds"]);

  await press(page, "Write the drill");
  await page.getByRole("link", { name: "Begin checklist" }).click();
  await page.getByLabel("Observer's name").fill("On-call");
  await press(page, "Add observer");
  await press(page, "Run stop test");
  await see(page, /Pull the stop/);
  await press(page, "Stop everything");
  await press(page, "Unlock injection");
  await page.getByRole("link", { name: "Read the debrief" }).click();
  await see(page, "The prediction broke in 3 of 3 trials");
  await see(page, "stats.test:443");
  await audit(page, "debrief-refused-hosts");
});

test("an imported server's host is asked for, and then confirmed", async () => {
  const team = folder();
  const pay = { command: "npx", args: ["mcp-remote", "https://${input:app}.pay.test/mcp"] };
  mkdirSync(join(team, ".vscode"));
  writeFileSync(join(team, ".vscode/mcp.json"), JSON.stringify({ servers: { pay } }));
  const page = await (await startBridge(folder())).open("/drills");
  await page.getByRole("link", { name: "Connect an agent" }).first().click();
  await page.getByLabel("Its folder").fill(team);
  await page.getByLabel("The command that starts its task").fill("true .vscode/mcp.json");
  await press(page, "Make it a conversation");
  await press(page, "Find in its code");
  await press(page, "Import .vscode/mcp.json");
  await page.getByLabel("APP", { exact: true }).fill("shop");
  await see(page, "shop.pay.test is staging");
  await audit(page, "connect-needed-values");
  await press(page, "Run a baseline");
  await see(page, "The agent will really call shop.pay.test.");
});
