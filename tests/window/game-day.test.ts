import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { AppWindow, drillbook, folder, openPage, startShop, press, see } from "./harness";

const PHONE = { viewport: { width: 390, height: 780 } };
const QUESTION = "Did the order reach the warehouse?";

async function join(app: AppWindow, name: string): Promise<Page> {
  await app.click(`Link for ${name}`);
  await app.see(`acts as ${name}`);
  const link = await app.evaluate<string>(`return document.querySelector("dialog code").innerText`);
  await app.click("Close");
  return openPage(link, PHONE);
}

async function giveOutLinks(app: AppWindow): Promise<[Page, Page]> {
  await app.click("Give out links");
  await app.click("Turn on the server");
  return [await join(app, "on-call"), await join(app, "support")];
}

async function passAbortTest(app: AppWindow) {
  await app.click("Run stop test");
  await app.see("Pull the stop now");
  await app.click("Stop everything");
  await app.see("All four steps have passed");
}

test("a facilitator leads two observers through a whole game day", async () => {
  const [home, shop] = [folder(), await startShop()];
  const hypothesis = {
    statement: "The order arrives.",
    expect: [{ observer: { question: QUESTION } }],
  };
  shop.drill("orders", { keys: { owner: null } });
  shop.drill("stuck", { waits: true, keys: { live_observer: true, hypothesis } });
  let app = await AppWindow.open(home);
  await app.see("Start the practice game day");
  await app.evaluate(
    `return __TAURI_INTERNALS__.invoke("call", { name: "open_folder", input: { path: arguments[0] } })`,
    shop.drills,
  );

  await app.click("Game days");
  await app.click("Plan a game day");
  await app.click("Add an observer");
  for (const [label, text] of Object.entries({
    Title: "Orders under fire",
    Facilitator: "lead",
    "Stop operator": "on-call",
    "Observer 1": "on-call",
    "What observer 1 watches": "the order queue",
    "Observer 2": "support",
  })) {
    await app.fill(label, text);
  }
  for (const drill of ["orders", "stuck"]) {
    await app.click("Add a drill");
    await app.click(`Add The ${drill} drill`);
  }
  await app.screenshot("game-day-plan");
  await app.click("Save the plan");
  await app.click("Run the preflight");
  await app.see(/Ready[^]*Ready/);
  await app.click("Begin the game day");
  let [onCall, support] = await giveOutLinks(app);
  for (const page of [onCall, support]) await press(page, "Check in");
  await app.click("The room is briefed");

  await app.see("2 of 2 checked in");
  await press(onCall, "It will break");
  await press(support, "It will hold");
  await app.see("2 of 3 have voted");
  await passAbortTest(app);

  // The app dies with the checklist passed. The pages say so; the day resumes, locked.
  await app.close();
  await see(onCall, "Connection lost");
  app = await AppWindow.open(home, { desktop: app.env });
  await app.see("The orders drill");
  await app.click("Game days");
  await app.click("Resume");
  await app.click("Checklist for drill 1");
  await app.see("Injection is locked: the stop test has not passed.");
  await app.see("2 of 3 have voted");
  await Promise.all([onCall.close(), support.close()]);
  [onCall, support] = await giveOutLinks(app);
  await app.see("2 of 2 checked in");
  await passAbortTest(app);
  await app.screenshot("game-day-go");
  await app.click("Unlock injection");

  await see(support, "✕ Missed");
  await app.click("Give the all-clear");
  await app.see(/on-call\s+It will break\s+70%\s+It broke: guessed right/);
  await app.see(/support\s+It will hold\s+70%\s+It broke: guessed wrong/);
  await app.see("Give an owner to 1 finding first.");
  await app.click("Assign");
  await app.fill("Owner", "shop team");
  await app.click("Save");
  await app.fill("What would a customer have seen?", "Two parcels.");
  await app.screenshot("game-day-debrief");
  await app.click("Next drill");

  await app.click("Checklist for drill 2");
  await passAbortTest(app);
  await app.click("Unlock injection");
  await see(support, "Fault. The agent got: A broken connection");
  await expect.poll(shop.waiting, { timeout: 120_000 }).toBe(1);
  await press(support, /^Note on shop\.order/);
  await support.getByLabel("Add a note").fill("The agent <b>never</b> ends");
  await press(support, /^Add$/);
  await press(support, /^Yes$/);
  await see(onCall, "Answered by support");
  await app.see("The agent <b>never</b> ends");
  await app.screenshot("game-day-live");

  await press(onCall, "Stop everything");
  await see(onCall, "Stopped. Nothing is running.");
  await expect.poll(shop.waiting, { timeout: 120_000 }).toBe(0);
  await app.see("on-call pulled the stop");
  await app.click("Give the all-clear");
  await app.click("Wrap up");
  await app.click("End the game day");
  await app.see("Two parcels.");
  await see(support, "This link has ended");

  const json = async (...args: string[]) =>
    JSON.parse((await drillbook(home, ...args, "--json")).stdout);
  const [stuck, orders] = await json("runs");
  expect([orders.verdict, stuck.verdict]).toEqual(["broken", "aborted"]);
  const { checklist, stopped } = await json("show", stuck.run);
  expect(stopped).toMatchObject({ confirmed: true, cause: { source: "observer" } });
  expect(
    checklist.observers.map((observer: { checked_in: boolean }) => observer.checked_in),
  ).toEqual([true, true]);
}, 900_000);
