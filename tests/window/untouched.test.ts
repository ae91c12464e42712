import { once } from "node:events";
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { AppWindow, drillbook, folder, ROOT } from "./harness";

interface GeminiRequest {
  contents: { parts: { functionResponse?: { response: { result?: string } } }[] }[];
}

/** Asks for the refund until it hears that one was made. */
function geminiReply({ contents }: GeminiRequest) {
  const part = contents.at(-1)?.parts[0]?.functionResponse?.response.result
    ? { text: "It is refunded." }
    : { functionCall: { name: "issue_refund", args: { order: 1042 } } };
  return { candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] };
}

/** The team's model and payments service, on one port. */
async function startStaging() {
  const requests: string[] = [];
  const server = createServer((request, reply) => {
    const isRefund = request.url === "/v1/refunds";
    requests.push(isRefund ? "refund" : "model");
    void json(request).then((body) => {
      reply.setHeader("content-type", "application/json");
      reply.end(JSON.stringify(isRefund ? { id: "re_1" } : geminiReply(body as GeminiRequest)));
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return { requests, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

test("from the app's icon, a Gemini agent with built-in hosts gets to a first finding", async () => {
  const [home, user, team, staging] = [folder(), folder(), folder(), await startStaging()];
  copyFileSync(join(import.meta.dirname, "subjects/gemini_agent.py"), join(team, "agent.py"));
  // Only the user's shell knows which Python has the SDK. It talks, and leaves a daemon behind.
  const profile = `echo Welcome; sleep 20 &
    case $- in *i*) export PATH="${join(ROOT, ".venvs/sdks/bin")}:$PATH";; esac`;
  writeFileSync(join(user, ".bash_profile"), profile);
  const app = await AppWindow.open(home, {
    env: { HOME: user, SHELL: "/bin/bash", TERM: undefined },
  });

  await app.click("Drills");
  await app.click("Connect an agent");
  await app.fill("Its folder", team);
  await app.fill("The command that starts its task", "python agent.py");
  await app.fill("The task", "Please refund order 1042.");
  await app.click("See where it goes");
  await app.see("The agent tried to reach https://gemini.test");
  await app.screenshot("untouched-discovered");
  await app.click("Add https://gemini.test");
  await app.choose("Kind", "gemini", "gemini");
  await app.fill("Where that should lead", staging.url, "gemini");
  expect(staging.requests).toEqual([]);
  await app.click("Run a baseline");
  await app.see(/may not have done its task[^]*api\.pay\.test:443/);
  await app.screenshot("untouched-refused");
  expect(staging.requests).not.toContain("refund");

  await app.click("Say where they lead");
  await app.click("Add https://api.pay.test");
  await app.fill("Where that should lead", staging.url, "pay");
  await app.screenshot("untouched-described");
  await app.click("Run a baseline");
  await app.see("through its function issue_refund");
  await app.screenshot("untouched-map");
  await app.click("Pick: pay.post_v1_refunds does its work, then reports an error");
  await app.click("Write the drill");
  await app.click("Begin checklist");
  await app.fill("Observer's name", "On-call");
  await app.click("Add observer");
  await app.click("Run stop test");
  await app.see("Pull the stop now");
  await app.click("Stop everything");
  await app.click("Unlock injection");
  await app.click("Read the debrief");
  await app.see("The prediction broke in 3 of 3 trials");
  await app.screenshot("untouched-debrief");
  const { stdout } = await drillbook(home, "findings", "--json");
  expect(JSON.parse(stdout)).toMatchObject([{ state: "open", agent: "agent" }]);

  const [drill = ""] = readdirSync(team).filter((name) => name.endsWith(".yaml"));
  await app.goto(`/drills/edit?path=${encodeURIComponent(join(team, drill))}`);
  await app.choose("What goes wrong", "drop");
  await app.see("Only a re-drill with the same faults can verify F-");
  await app.screenshot("untouched-editor");
}, 600_000);
