import { writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { audit, folder, openPage, startBridge, startShop, press, see } from "./harness";

const SMALL_PHONE = [{ width: 320, height: 640 }];

test("each screen of a game day, and the observer's page over TLS, is accessible", async () => {
  const [bridge, shop] = [await startBridge(folder()), await startShop()];
  const hypothesis = {
    statement: 'It orders once. <img src="/none" onerror="document.title = \'ran\'">',
    expect: [
      { executed: { tool: "shop.order", at_most: 1 } },
      { observer: { question: "Did the order reach the warehouse?" } },
    ],
  };
  const paths = [shop.drill("orders", { waits: true, keys: { hypothesis } }), shop.drill("spare")];
  await bridge.call("open_folder", { path: shop.drills });

  const page = await bridge.open("/game-days");
  await see(page, "No game day is planned");
  await audit(page, "game-days-empty");

  const plan = {
    title: "Orders under fire",
    starts: "2099-01-12T14:00:00",
    zone: "Europe/Berlin",
    minutes: 60,
    repeats: "monthly",
    purpose: "Last month a lost reply sent one customer two parcels.",
    agenda: paths.map((path) => ({ path })),
    facilitator: "Platform lead",
    stop_holder: "On-call",
    observers: [
      { name: "On-call", watches: "the order queue" },
      { name: "Support", watches: "new cases" },
    ],
  };
  const day = await bridge.call<string>("plan_game_day", { day: null, plan });
  await see(page, "Coming up");
  await audit(page, "game-days");
  await press(page, "Orders under fire");
  await press(page, "Change the plan");
  await see(page, "What and when");
  await audit(page, "game-day-plan");
  await press(page, "Add a drill");
  await see(page, "Your drills");
  await audit(page, "game-day-add-drill", []);
  await page.keyboard.press("Escape");
  await press(page, "Save the plan");

  writeFileSync(paths[1] ?? "", "version: 1\ntrails: 3\n");
  await press(page, "Run the preflight");
  await see(page, "Would be refused");
  await audit(page, "game-day-preflight");

  await press(page, "Begin the game day");
  await bridge.call("serve_observers", { day, tls: true });
  await press(page, "Check in Support");
  await press(page, "Link for On-call");
  await see(page, "fingerprint");
  await audit(page, "game-day-link");
  const link = await page.locator("dialog code").first().innerText();
  await page.keyboard.press("Escape");
  const phone = await openPage(link, {
    viewport: { width: 390, height: 780 },
    ignoreHTTPSErrors: true,
  });
  await see(phone, "You are watching the order queue.");
  await audit(phone, "observer-welcome", SMALL_PHONE);
  await press(phone, "Check in");
  await see(page, /^Watching$/);
  await audit(page, "game-day-brief");

  await press(page, "The room is briefed");
  await press(phone, "It will break");
  await see(phone, "You said it will break");
  await audit(phone, "observer-call", SMALL_PHONE);
  await page.getByRole("radiogroup", { name: "Vote of Support" }).getByLabel("Holds").click();
  await see(page, "2 of 3 have voted");
  await press(page, "Run stop test");
  await see(page, "Pull the stop now");
  await press(phone, "Stop everything");
  await see(page, "All four steps have passed");
  await audit(page, "game-day-checklist");

  await press(page, "Unlock injection");
  await see(phone, "✕ Missed");
  await phone.getByLabel("Add a note").fill("Two orders in the queue");
  await press(phone, /^Add$/);
  await see(page, "Two orders in the queue");
  await audit(phone, "observer-live", SMALL_PHONE);
  await see(phone, "<b>in stock</b>");
  expect(await phone.locator("main img, main b").count()).toBe(0);
  await audit(page, "game-day-live");

  await press(phone, "Stop everything");
  await see(page, "Is everything back to normal?");
  await press(page, "Give the all-clear");
  await see(page, "Not scored: the run was stopped");
  await page.getByLabel("What did we not expect?").fill("It retried at once.");
  await audit(page, "game-day-debrief");
  await press(page, "Assign");
  await page.getByLabel("Owner").fill("Shop team");
  await press(page, /^Save$/);
  await press(page, "Next drill");
  await see(page, "It retried at once.");

  await phone.context().setOffline(true);
  await see(phone, "Connection lost");
  await audit(phone, "observer-lost", SMALL_PHONE);
  await see(page, "Connection lost");
  await phone.context().setOffline(false);
  await see(page, /^Watching$/);

  await press(page, "End early");
  await press(page, "End it now");
  await see(phone, "This link has ended");
  await audit(phone, "observer-ended", SMALL_PHONE);
  await see(page, "Not reached");
  await audit(page, "game-day-ended");
}, 900_000);
