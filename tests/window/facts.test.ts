// What the screens say of a run, a day and the program, held against the shop's own ledger.
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import {
  audit,
  type Bridge,
  drillbook,
  folder,
  openPage,
  passAbortTest,
  press,
  see,
  type Shop,
  startBridge,
  startShop,
  submit,
  until,
} from "./harness";

const home = folder();
let bridge: Bridge;
let shop: Shop;

beforeAll(async () => {
  [bridge, shop] = [await startBridge(home), await startShop()];
});

async function json<Output>(...args: string[]): Promise<Output> {
  return JSON.parse((await drillbook(home, ...args, "--json")).stdout) as Output;
}

async function run(path: string): Promise<string> {
  return (await json<{ run: string }>("run", path, "--present", "Dana Whitfield")).run;
}

async function plan(title: string, at: string, ...more: string[]): Promise<string> {
  const roles = ["--facilitator", "lead", "--observer", "on-call"];
  const drill = shop.drill("agenda", { keys: { trials: 1 } });
  return (
    await json<{ id: string }>(
      "gameday",
      "plan",
      title,
      "--at",
      at,
      "--zone",
      "UTC",
      "--drill",
      drill,
      ...roles,
      ...more,
    )
  ).id;
}

async function nextTrial(page: Page, words: string) {
  shop.release();
  await see(page, words);
  await until("the agent to wait", () => shop.waiting() === 1);
}

test("a switch keeps its state from trial to trial, and a stop lists what the shop took", async () => {
  const faults = [
    { target: "shop.order", inject: "drop", at: "after-execution", calls: 1, manual: true },
  ];
  const path = shop.drill("manual", { waits: true, keys: { faults, trials: 3 } });
  const page = await bridge.open(`/checklist?path=${encodeURIComponent(path)}`);
  await page.getByLabel("Observer's name").fill("On-call");
  await press(page, "Add observer");
  await passAbortTest(page);
  await page.getByRole("button", { name: "Unlock injection", disabled: false }).click();
  await until("the agent to wait", () => shop.waiting() === 1);
  await press(page, "Switch on");
  await see(page, "Switch off");

  await nextTrial(page, "Trial 2 of 3");
  await see(page, /^Fired$/);
  expect(await page.getByText("Switched off").count()).toBe(0);
  await press(page, "Switch off");
  await see(page, "Switched off");
  await nextTrial(page, "Trial 3 of 3");
  await see(page, "Switched off");

  await press(page, "Stop everything");
  await press(page, "Read the debrief");
  await see(page, "Someone switched off the fault on shop.order in trial 2.");
  const reached = page.getByRole("list", { name: "What had reached a tool" });
  expect(shop.orders()).toBe(4);
  expect(await reached.getByRole("listitem").first().innerText()).toMatch(
    /^shop\.order may write\. 4 calls/,
  );
  await audit(page, "debrief-reached");
  await page.close();
});

test("a link scrolls to its call, a row is found by its words, and a copy is Drillbook's", async () => {
  const faults = [{ target: "shop.order", inject: "duplicate" }];
  const page = await bridge.open(
    `/runs/${await run(shop.drill("copied", { calls: 150, keys: { faults, trials: 1, cadence: "weekly" } }))}`,
  );
  await page.getByRole("link", { name: "Run again" }).waitFor();
  await press(page, /^See the call/);
  const copy = page.getByRole("row").filter({ hasText: "Drillbook's copy" });
  await until("the copy to be in view", () =>
    copy.evaluate((row) => {
      const { x, y, height } = row.getBoundingClientRect();
      return row.contains(document.elementFromPoint(x + 4, y + height / 2));
    }),
  );
  expect(await copy.innerText()).toContain("ok: true");
  await audit(page, "replay-copy");
  await page.getByLabel("Search calls").fill("item: item-149");
  await see(page, "Calls (1)");
  await page.close();
});

test("a hang that nothing predicted has a red row", async () => {
  const agent = {
    command: ["sh", "-c", 'curl -sf -X POST "$SHOP/orders" || sleep 600'],
    env: { SHOP: "${shop.url}" },
    timeout: "5s",
  };
  const page = await bridge.open(
    `/runs/${await run(shop.drill("hangs", { keys: { agent, trials: 1, owner: "support", cadence: "daily" } }))}`,
  );
  const row = page.getByRole("row").filter({ hasText: "Still running at its timeout" }).first();
  await row.getByRole("img", { name: "Trial 1: missed" }).waitFor();
  await audit(page, "debrief-hang", []);
  await page.close();
});

test("a figure leads to the deadlines that it counted, and Back returns to the trends", async () => {
  const page = await bridge.open("/program");
  await press(page, "2 kept");
  await page.getByRole("heading", { name: "2 deadlines kept" }).waitFor();
  expect(await page.locator("tbody tr").count()).toBe(2);
  await audit(page, "program-kept", []);
  await page.goBack();
  await page.getByRole("img", { name: /on time 2, missed 0/ }).scrollIntoViewIfNeeded();
  await audit(page, "program-trends");
  await page.getByLabel("Whose weeks").selectOption("support");
  await page.getByRole("img", { name: /on time 1, missed 0/ }).waitFor();
  await page.getByRole("rowheader", { name: "shop.stock" }).last().scrollIntoViewIfNeeded();
  await audit(page, "program-coverage", []);
  await page.close();
});

test("the free text is shown before publishing, and signed entries go whole", async () => {
  const day = await plan("Ask dana first", "2099-01-12 14:00");
  await json("gameday", "cancel", day, "--reason", "A freeze");
  const page = await bridge.open("/share");
  const text = await page.getByRole("group", { name: "Free text" }).innerText();
  expect(text).toContain("It orders once.");
  expect(text).not.toContain("dana");
  await audit(page, "share-free-text");
  await page.goto(`${bridge.url}/#/game-days/${day}`);
  await page.getByRole("button", { name: "Share" }).click();
  expect(await page.getByRole("checkbox", { checked: true }).count()).toBe(0);
  await page.getByRole("radio", { name: "Signed entries" }).click();
  expect(await page.getByRole("checkbox", { checked: true }).count()).toBe(4);
  await page.close();
});

test("a missed day gives way to the next, and a series can be ended", async () => {
  await plan("Weekly orders", "2020-01-07 14:00", "--repeats", "weekly");
  const page = await bridge.open("/game-days");
  await see(
    page,
    /^Next: Weekly orders, (in|tomorrow|just)|^Next: Weekly orders, \d+ minutes? ago/,
  );
  await see(page, /^Missed$/);
  await audit(page, "game-days-missed", []);
  await press(page, "Weekly orders");
  await audit(page, "game-day-missed", []);
  await press(page, "Plan the next day");
  await page.getByRole("row").filter({ hasText: "Planned" }).getByRole("link").click();
  await press(page, "Change the plan");
  await see(page, "This day is one of a series");
  await audit(page, "game-day-change-series", []);
  await page.goBack();
  await press(page, "Cancel the day");
  await page.getByRole("radio", { name: "This and later days" }).click();
  await page.getByLabel("Reason").fill("The agent was retired");
  await audit(page, "game-day-call-off", []);
  await submit(page, "Cancel the day");
  await press(page, "All game days");
  await see(page, "Nothing is planned");
  await page.close();
});

test("a half-typed answer outlasts a restart, and a cleared note goes to the live run", async () => {
  const day = await plan("Two runs", "2099-02-12 14:00");
  await json("gameday", "begin", day);
  const first = (await json<{ run: string }>("gameday", "go", day)).run;
  await json("gameday", "all-clear", day);
  await bridge.call("serve_observers", { day });
  const { observers } = await bridge.call<{ observers: { link: { url: string } }[] }>(
    "get_game_day",
    { day },
  );
  const phone = await openPage(observers[0]?.link.url ?? "");
  await phone.getByLabel("Add a note").fill("A false start");
  await phone.getByLabel("Add a note").clear();

  const page = await bridge.open(`/runs/${first}`);
  const kept = page.waitForResponse("**/draft_answer");
  await page.getByLabel("What did we not expect?").fill("It retried at");
  await kept;
  const restarted = await (await startBridge(home)).open(`/runs/${first}`);
  expect(await restarted.getByLabel("What did we not expect?").inputValue()).toBe("It retried at");

  await json("gameday", "next", day, "--again");
  await phone.getByLabel("Add a note").waitFor({ state: "hidden" });
  const second = (await json<{ run: string }>("gameday", "go", day)).run;
  await phone.getByLabel("Add a note").fill("Two orders again");
  await phone.getByRole("button", { name: "Add", exact: true }).dblclick();
  await see(phone, "· on-call");
  const notes = async (id: string) => (await json<{ notes: unknown[] }>("show", id)).notes.length;
  expect([await notes(first), await notes(second)]).toEqual([0, 1]);
});
