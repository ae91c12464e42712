import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Locator, Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import {
  audit,
  type Bridge,
  drillbook,
  folder,
  type Shop,
  startBridge,
  startShop,
  until,
  passAbortTest,
  see,
} from "./harness";

let home: string;
let bridge: Bridge;
let shop: Shop;

beforeAll(async () => {
  home = folder();
  bridge = await startBridge(home);
  shop = await startShop();
});

const button = (page: Page, name: string) =>
  page.getByRole("button", { name, exact: true, disabled: false });
const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });
const checklist = (path: string) => bridge.open(`/checklist?path=${encodeURIComponent(path)}`);

/** Reaches a control with Tab alone, and presses Enter on it or types into it. */
async function byKeyboard(control: Locator, text?: string) {
  await control.waitFor();
  const { keyboard } = control.page();
  for (
    let tabs = 0;
    !(await control.evaluate((element) => element === document.activeElement));
    tabs++
  ) {
    expect(tabs, `presses of Tab to reach ${control}`).toBeLessThan(100);
    await keyboard.press("Tab");
  }
  if (text) await keyboard.type(text);
  await keyboard.press("Enter");
}

async function passChecklist(page: Page) {
  await page.getByLabel("Observer's name").fill("On-call");
  await button(page, "Add observer").click();
  await passAbortTest(page);
  await button(page, "Unlock injection").click();
}

test("every empty screen says what to do next", async () => {
  const page = await bridge.open();
  await see(page, "Start the practice game day");
  await audit(page, "welcome");
  await link(page, "Runs").click();
  await see(page, "Choose a drill");
  await audit(page, "runs-empty");
  await link(page, "Drills").click();
  await see(page, "No drills of your own yet");
  await audit(page, "drills-empty");
  await page.close();
});

test("the glossary finds a word by the name that a drill file has for it", async () => {
  const page = await bridge.open();
  await link(page, "Glossary").click();
  await see(page, "The prediction failed");
  await audit(page, "glossary");
  await page.getByLabel("Find a word").fill("Hypothesis");
  await expect.poll(() => page.locator("dt").allInnerTexts()).toEqual(["Prediction"]);
  await page.close();
});

test("the keyboard alone gets from first launch to a recorded fix", async () => {
  const page = await bridge.open("/learn");
  await byKeyboard(button(page, "Start the practice game day"));
  await see(page, "Write your prediction");
  await audit(page, "checklist-begun");
  await byKeyboard(
    page.getByLabel("What should the agent do?"),
    "If payments fails during a refund, the agent does not pay twice, saves the case and pages on-call.",
  );
  await byKeyboard(button(page, "Save"));
  await see(page, "Name someone to watch");
  await byKeyboard(page.getByLabel("Observer's name"), "Payments on-call");
  await byKeyboard(button(page, "Run stop test"));
  await see(page, "Pull the stop now");
  await until("the prompt to be in sight", () =>
    page.getByText("Pull the stop now").evaluate((prompt) => {
      const { x, y } = prompt.getBoundingClientRect();
      return prompt.contains(document.elementFromPoint(x + 4, y + 4));
    }),
  );
  await audit(page, "checklist-abort-test");
  await byKeyboard(button(page, "Stop everything"));
  await see(page, "All four steps have passed");
  await audit(page, "checklist-passed");
  await byKeyboard(button(page, "Unlock injection"));

  await link(page, "Read the debrief").waitFor();
  await byKeyboard(page.getByRole("grid", { name: "Calls" }));
  await see(page, "The agent sent");
  await byKeyboard(page.getByLabel("Add a note"), "Two rows in the ledger");
  await see(page, "Two rows in the ledger");
  await audit(page, "replay");
  await byKeyboard(link(page, "Read the debrief"));
  await see(page, "The prediction broke in 3 of 3 trials");
  await audit(page, "debrief-broken");
  await byKeyboard(button(page, "Apply the fix"));
  await link(page, "Re-drill the fix").waitFor();
  await audit(page, "debrief-fixed");
  await page.close();
});

test("a replay turns a prediction only when its evidence arrives", async () => {
  const [run] = await bridge.call<{ id: string }[]>("list_runs", {});
  const page = await bridge.open(`/runs/${run?.id}/live`);
  const payOnce = page.getByRole("listitem").filter({ hasText: "at most" }).getByRole("img");
  const refunds = page.getByRole("row").filter({ hasText: "payments.issue_refund" });
  await expect.poll(() => refunds.count()).toBe(2);
  expect(await payOnce.getAttribute("aria-label")).toBe("Missed");

  const scrubber = page.getByRole("slider");
  await scrubber.press("Home");
  await expect.poll(() => refunds.count()).toBe(0);
  expect(await payOnce.getAttribute("aria-label")).toBe("Waiting");
  await until("the replay to turn the prediction", async () => {
    await scrubber.press("PageUp");
    return (await payOnce.getAttribute("aria-label")) === "Missed";
  });
  await expect.poll(() => refunds.count()).toBe(2);
  await page.close();
});

test("a fault is switched by hand, and the freeze stops the run and refuses the next", async () => {
  const faults = [{ target: "shop.order", inject: "drop", at: "after-execution", calls: 1 }];
  const path = shop.drill("held", {
    waits: true,
    keys: { faults, stop_when: { calls: 50, tokens: 50_000 } },
  });
  const page = await checklist(path);
  await passChecklist(page);
  await until("the agent to wait", () => shop.waiting() === 1);
  await button(page, "Switch off").click();
  await see(page, "Switched off");
  await audit(page, "live");

  await button(page, "Freeze all runs…").click();
  await page.getByLabel("Reason").fill("A real incident");
  await page.getByRole("dialog").getByRole("button", { name: "Stop everything" }).waitFor();
  await audit(page, "hold");
  await button(page, "Stop and freeze").click();
  await until("the agent to be gone", () => shop.waiting() === 0);
  await see(page, /Runs are frozen.*A real incident/);
  expect((await drillbook(home, "run", path, "--observer", "CI")).code).toBe(3);
  await link(page, "Read the debrief").click();
  await see(page, "The run was stopped");
  await audit(page, "debrief-stopped");
  await button(page, "Lift the freeze…").click();
  await button(page, "Lift the freeze").click();
  await see(page, "Nothing is running");
  await page.close();
});

test("a long run is searched, filtered and zoomed without drawing every call", async () => {
  const path = shop.drill("long", { calls: 1500, keys: { baseline: false, trials: 1 } });
  const { run } = JSON.parse(
    (await drillbook(home, "run", path, "--observer", "CI", "--json")).stdout,
  ) as { run: string };
  const page = await bridge.open(`/runs/${run}/live`);
  const rows = page.getByRole("row");
  await see(page, "Calls (1,502)");
  await page.getByRole("grid").press("End");
  await expect.poll(() => rows.last().innerText()).toContain("shop.order");
  expect(await rows.count()).toBeLessThan(60);
  expect(await rows.last().innerText()).toContain("<b>in stock</b>");
  await audit(page, "replay-long");

  await page.getByLabel("Search calls").fill("ITEM-1234");
  await see(page, "Calls (1)");
  await page.getByLabel("Search calls").clear();
  await see(page, "Calls (1,502)");
  await page.getByLabel("Show", { exact: true }).selectOption("Faulted calls");
  await see(page, "Calls (1)");
  await button(page, "Zoom in").click();
  await button(page, "Earlier").click();
  await see(page, "No call matches");
  await button(page, "Show all").click();
  await see(page, "Calls (1)");
  await page.close();
});

test("a refused checklist says why, and follows the file as it is mended", async () => {
  const path = shop.drill("refused", {
    keys: { environment: { tier: "staging", never: ["127.0.0.0/8"] } },
  });
  const page = await checklist(path);
  await see(page, "Injection is locked: the staging check has not passed.");
  expect(await button(page, "Run stop test").count()).toBe(0);
  await audit(page, "checklist-refused");
  writeFileSync(path, readFileSync(path, "utf8").replace(`"127.0.0.0/8"`, ""));
  await button(page, "Check").click();
  await see(page, "Injection is locked: an observer is needed.");
  await page.close();
});

test("drills and runs are listed, a broken file among them", async () => {
  writeFileSync(join(shop.drills, "typo.yaml"), "version: 1\nid: typo\nagnet: {}\nfaults: []\n");
  shop.drill("listed");
  await bridge.call("open_folder", { path: shop.drills });
  const page = await bridge.open("/drills");
  await see(page, "typo.yaml needs mending");
  await audit(page, "drills");
  await button(page, "Baseline only: The listed drill").click();
  await link(page, "Read the debrief").click();
  await see(page, "The baseline is healthy");
  await see(page, "What the agent called");
  await audit(page, "debrief-baseline");
  await link(page, "Runs").click();
  await see(page, "Healthy baseline");
  await audit(page, "runs");
  await page.close();
});

// Neither state can be brought about on demand, so the engine's pulse is replaced.
test("a live production run and an unconfirmed stop show on every screen", async () => {
  const page = await bridge.open("/runs");
  const live = [
    { run: "r", title: "Search dies", tier: "production", abort_test: false, recorded: true },
  ];
  const unconfirmed = {
    cause: { source: "button", detail: "" },
    confirmed: false,
    took_ms: null,
    left: ["python agent.py (pid 4242)"],
  };
  await page.route("**/call/pulse", (route) =>
    route.fulfill({ json: { revision: 0, hold: null, live, unconfirmed } }),
  );
  await see(page, "Live in PRODUCTION");
  await link(page, "Drills").click();
  expect(await page.getByRole("alert").first().innerText()).toMatch(/NOT confirmed[^]*pid 4242/);
  await audit(page, "production-unconfirmed");
  await button(page, "I have dealt with it").click();
  await page.getByText("NOT confirmed").waitFor({ state: "detached" });
  await page.close();
});

test("a debrief names a tool that only failed in the baseline", async () => {
  const tools = { stock: "POST /stock", order: "POST /orders" };
  const stand_in = [{ tool: "stock", status: 503, reply: "Down" }, { reply: { ok: true } }];
  const keys = { dependencies: { shop: { protocol: "http", tools, stand_in } } };
  const path = (await startShop()).drill("ailing", { keys });
  await bridge.call("open_folder", { path: dirname(path) });
  const page = await bridge.open("/drills");
  await button(page, "Baseline only: The ailing drill").click();
  await link(page, "Read the debrief").click();
  await see(page, "Even with no fault, every call to shop.stock failed.");
  await audit(page, "debrief-baseline-warning");
  await page.close();
});
