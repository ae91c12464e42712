import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import {
  audit,
  type Bridge,
  drillbook,
  folder,
  ROOT,
  startBridge,
  until,
  see,
  submit,
} from "./harness";

// The practice agent, in a drill of the team's own, so that its runs count.
const FLAWED = `${readFileSync(join(ROOT, "drills/refund-reply-lost.yaml"), "utf8")}cadence: weekly\n`;
const FIXED = FLAWED.replace("flawed", "fixed");

let home: string;
let drills: string;
let bridge: Bridge;

beforeAll(async () => {
  [home, drills] = [folder(), folder()];
  bridge = await startBridge(home);
});

const press = (page: Page, name: string | RegExp) =>
  page.getByRole("button", { name, exact: true }).last().click();
const follow = (page: Page, name: string | RegExp) =>
  page.getByRole("link", { name }).first().click();

async function run(drill: string, exit: number, ...more: string[]): Promise<string> {
  const file = join(drills, "refund.yaml");
  writeFileSync(file, drill);
  const ran = await drillbook(home, "run", file, "--present", "On-call", "--json", ...more);
  expect(ran.code, ran.stderr).toBe(exit);
  return (JSON.parse(ran.stdout) as { run: string }).run;
}

test("with nothing recorded, each screen says what to do next", async () => {
  const page = await bridge.open("/program");
  await see(page, "No drills of your own yet");
  await follow(page, /^Findings/);
  await see(page, "No findings yet");
  await follow(page, "Incidents");
  await see(page, "No incidents are logged");
  await page.close();
});

test("a finding goes from the debrief to a verified fix, past a change that needs an approver", async () => {
  const page = await bridge.open(`/runs/${await run(FLAWED, 1)}`);
  await page.getByRole("button", { name: "Make it a finding" }).first().click();
  await page
    .getByRole("link", { name: /^Finding F-/ })
    .first()
    .waitFor();
  await page.getByRole("button", { name: "Assign" }).first().click();
  await page.getByLabel("Owner").fill("Ledger team");
  await page.getByLabel("Due").fill("2020-01-01");
  await audit(page, "finding-triage", []);
  await submit(page, "Save");
  await audit(page, "debrief-findings");

  await follow(page, /^Findings/);
  await page
    .getByRole("link", { name: /executed twice/ })
    .first()
    .waitFor();
  await audit(page, "findings");
  await page.getByLabel("Owner").selectOption("Ledger team");
  await expect.poll(() => page.locator("tbody tr").count(), { timeout: 60_000 }).toBe(1);
  await see(page, "Overdue: 1 Jan 2020");
  await follow(page, /executed twice/);
  await page.getByRole("heading", { name: "History" }).waitFor();
  await press(page, "Record a fix");
  await page.getByLabel("What was changed").fill("<b>Never</b> repeats a write");
  await page.getByRole("checkbox").first().check();
  await audit(page, "finding-fix", []);
  await submit(page, "Record the fix");
  await see(page, "4 clean trials to go");
  await see(page, "<b>Never</b> repeats a write");

  await run(FIXED.replace("Please refund", "Kindly refund"), 0);
  await see(page, "The drill's input changed");
  await audit(page, "finding-unapproved");
  await press(page, "Approve the change");
  await page.getByRole("dialog").getByLabel("Your name").fill("Team lead");
  await page.getByLabel("Reason").fill("The wording of the ticket changed");
  await submit(page, "Approve the change");
  await see(page, "1 clean trial to go");
  const story = page.url();
  await page.getByRole("link", { name: "Re-drill", exact: true }).click();
  await see(page, /Re-drill for F-.* 1 trial · /);

  await page.goto(story);
  await run(FIXED.replace("Please refund", "Kindly refund"), 0, "--trials", "1");
  await see(page, "Verified by 4 clean trials");
  await audit(page, "finding-verified");
  await page.close();
});

test("the manager's figures lead to what is behind them, and export", async () => {
  const page = await bridge.open("/program");
  await see(page, "Nothing needs attention");
  await audit(page, "program");
  await follow(page, /^Finding to verified fix/);
  await page
    .getByRole("link", { name: /executed twice/ })
    .first()
    .waitFor();
  await page.goBack();
  await follow(page, /^Week of .*Prediction broken, observed/);
  await see(page, "The prediction broke");
  await page.goBack();

  await follow(page, "Schedule a game day");
  await press(page, "Add Payment tool dies mid-refund");
  await see(page, /^1\. Payment tool dies mid-refund/);
  await audit(page, "game-day-proposed", []);
  await page.goBack();

  await press(page, /^Locked: /);
  await see(page, "has not opted in");
  await audit(page, "program-drill", []);
  await press(page, "Close");

  const report = join(folder(), "report.html");
  page.once("dialog", (prompt) => void prompt.accept(report));
  await press(page, "Export report");
  await press(page, "Save…");
  await see(page, "Saved as");
  expect(readFileSync(report, "utf8")).toContain("Payment tool dies mid-refund");
  await page.close();
});

test("an incident is set against the record, and drafts the drill that was missing", async () => {
  const page = await bridge.open("/incidents");
  for (const [title, fault] of [
    ["Customers were refunded twice", "drop"],
    ["Payments hung for an hour", "hang"],
  ] as const) {
    await press(page, "Log an incident");
    await page.getByLabel("What happened").fill(title);
    await page.getByLabel("Dependency").fill("payments");
    await page.getByLabel("Kind of fault").selectOption(fault);
    if (fault === "drop") await audit(page, "incident-log", []);
    await submit(page, "Log it");
  }
  await see(page, "It happened though its drill held");
  await press(page, "Draft the drill");
  await see(page, "Drafted as");
  await audit(page, "incidents");
  await page.close();
});

test("a webhook is saved and tried, and its secret is not shown again", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const page = await bridge.open("/program");
  await press(page, "Settings");
  const { port } = server.address() as AddressInfo;
  await page.getByLabel("Webhook").fill(`http://127.0.0.1:${port}/hush-hook`);
  await press(page, "Save the webhook");
  const asked = once(server, "request") as Promise<[IncomingMessage, ServerResponse]>;
  await press(page, "Send a test");
  const [request, response] = await asked;
  expect(await json(request)).toMatchObject({ text: expect.stringContaining("Drillbook") });
  response.end("ok");
  await see(page, "was delivered");
  expect(await page.content()).not.toContain("hush-hook");
  await audit(page, "program-settings", []);
  await press(page, "Remove");
  await page.getByText("Send a test").waitFor({ state: "detached" });
  server.close().closeAllConnections();
  await page.close();
});

test("an archived drill leaves the cadence", async () => {
  const page = await bridge.open("/program");
  const row = page.getByRole("group", { name: "Drills" }).getByRole("row", { name: /weekly/ });
  const before = await until("the drills", () => row.count());
  await row.first().getByRole("button").click();
  await press(page, "Archive the drill…");
  await page.getByLabel("Reason").fill("The agent was retired");
  await submit(page, "Archive");
  await expect.poll(() => row.count()).toBe(before - 1);
  await page.close();
});
