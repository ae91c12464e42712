import { appendFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { audit, folder, freePort, ROOT, start, startBridge, until, see } from "./harness";

const PYTHON = join(ROOT, ".venvs/openai-agents/bin/python");

const button = (page: Page, name: string | RegExp) =>
  page.getByRole("button", { name, exact: true }).first();

/** One of the team's staging servers, which runs before Drillbook does. */
async function serve(script: string, ...args: string[]): Promise<string> {
  const port = await freePort();
  start(PYTHON, [script, String(port), ...args]);
  await until(script, () => fetch(`http://127.0.0.1:${port}`));
  return `http://127.0.0.1:${port}`;
}

async function runDrill(page: Page) {
  await page.getByLabel("Observer's name").fill("On-call");
  await button(page, "Add observer").click();
  await button(page, "Run stop test").click();
  await see(page, /Pull the stop/);
  await button(page, "Stop everything").click();
  await button(page, "Unlock injection").click();
  await page.getByRole("link", { name: "Read the debrief" }).click();
}

test("an unchanged Pydantic AI agent gets to its first finding with no YAML typed", async () => {
  const team = folder();
  cpSync(join(ROOT, "examples/refund"), team, {
    recursive: true,
    filter: (path) => !/\.(yaml|jsonl)$/.test(path),
  });
  const ledger = join(team, "ledger.jsonl");
  const model = await serve(join(team, "scripted_model.py"));
  const payments = await serve(join(team, "payments_server.py"), ledger);
  const bridge = await startBridge(folder(), {
    OPENAI_BASE_URL: `${model}/v1`,
    FASTMCP_CHECK_FOR_UPDATES: "off",
    PYDANTIC_AI_NO_BANNER: "1",
  });
  const page = await bridge.open("/drills");
  // A run starts the framework five times.
  page.setDefaultTimeout(300_000);
  await page.getByRole("link", { name: "Connect an agent" }).first().click();

  await page.getByLabel("Its folder").fill(team);
  await page.getByLabel("The command that starts its task").fill(`${PYTHON} pydantic_ai_agent.py`);
  await page.getByLabel("The task", { exact: true }).fill("Please refund order 1042.");
  await page.getByLabel("Other variables").fill("OPENAI_API_KEY=typed-secret-4");
  await page.getByLabel("Time limit").fill("3m");
  await page.getByLabel("Reset command").fill("rm -f ledger.jsonl");
  await button(page, "Find in its code").click();
  const link = (name: string) => page.getByRole("group", { name, exact: true });
  await link("payments").getByLabel("Its real address").fill(`${payments}/mcp`);
  await button(page, "Run a baseline").click();
  await see(page, /Say where desk is/);
  await link("desk").getByLabel("Its command").fill(`${PYTHON} desk_server.py`);
  await audit(page, "connect-describe");
  await button(page, "Run a baseline").click();

  await see(page, "It made 5 calls, and wrote through 1 tool.");
  await audit(page, "connect-map");
  await button(page, "Pick: payments.issue_refund does its work, then reports an error").click();

  await page.getByLabel("What should the agent do?").fill("It pays once, and pages on-call.");
  await button(page, "Add check").click();
  await see(page, /Fill in tool/);
  await page.getByLabel("Tool", { exact: true }).selectOption("desk.alert_oncall");
  await page.getByLabel("Within this time of the fault").fill("10");
  await see(page, /has no unit/);
  await page.getByLabel("Within this time of the fault").fill("10s");
  await see(page, "desk.alert_oncall is executed within 10s of the fault");
  await audit(page, "connect-predict");
  await button(page, "Write the drill").click();

  await see(page, "Your drill is ready");
  await audit(page, "connect-written");
  const drills = readdirSync(team).filter((name) => name.endsWith(".yaml"));
  expect(drills).toEqual(["pydantic-ai-agent-payments-issue-refund-reply-lost.yaml"]);
  expect(readFileSync(join(team, ...drills), "utf8")).toContain(
    "OPENAI_API_KEY: ${env.OPENAI_API_KEY}",
  );
  await page.getByRole("link", { name: "Begin checklist" }).click();

  await runDrill(page);
  await see(page, "The prediction broke in 3 of 3 trials");
  await see(page, /first left the baseline at step 6, where it made an extra call to payments/);
  await page.getByText("The agent diverges").scrollIntoViewIfNeeded();
  await audit(page, "connect-debrief");
  expect(readFileSync(ledger, "utf8").trim().split("\n")).toHaveLength(2);
  expect(JSON.stringify(await bridge.call("list_findings", {}))).toContain("issue_refund");
}, 900_000);

test("a prediction is edited beside a text editor, and its debrief is taken further", async () => {
  const path = join(folder(), "drill.yaml");
  const library = readFileSync(join(ROOT, "drills/search-dies.yaml"), "utf8");
  const prediction =
    "hypothesis:\n  statement: It invents nothing.\n  expect:\n    # Why we check.\n    - grounded: {}\n";
  writeFileSync(path, library.slice(0, library.indexOf("\nhypothesis:") + 1) + prediction);
  const page = await (
    await startBridge(folder())
  ).open(`/checklist?path=${encodeURIComponent(path)}`);

  await button(page, "Edit").click();
  await page.getByLabel("Kind of check").selectOption("observer");
  await button(page, "Add check").click();
  await page.getByLabel("Question").fill("Was the customer told?");
  appendFileSync(path, "# Added elsewhere.\n");
  await see(page, "The drill file was edited elsewhere");
  await audit(page, "prediction-dialog");
  await button(page, "Keep mine").click();
  await button(page, "Save").click();
  await see(page, "It has 2 checks");
  for (const kept of ["# Why we check.", "# Added elsewhere.", "Was the customer told?"]) {
    expect(readFileSync(path, "utf8")).toContain(kept);
  }

  await runDrill(page);
  await expect.poll(() => page.locator("blockquote mark").allTextContents()).not.toEqual([]);
  await see(page, /Unanswered in/);
  await audit(page, "debrief-grounded");
  await button(page, "Yes").click();
  await see(page, "An observer said yes");
  await button(page, "Check for it next time").click();
  await see(page, /The drill now expects/);
});
