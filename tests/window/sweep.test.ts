import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { audit, folder, passAbortTest, press, see, startBridge, startShop } from "./harness";

test("a baseline leads to a sweep, whose grid opens its trials and whose harm is a finding", async () => {
  const [bridge, shop] = [await startBridge(folder()), await startShop()];
  shop.drill("orders", { calls: 1, keys: { faults: [] } });
  await bridge.call("open_folder", { path: shop.drills });
  const page = await bridge.open("/drills");
  await press(page, "Baseline only: The orders drill");
  await press(page, "Read the debrief");
  await see(page, /One fault at a time takes \d+ passes/);
  await audit(page, "sweep-offer");

  await press(page, "Sweep for failures");
  await see(page, "with up to 2 faults in a trial, for at most 10m");
  await page.getByLabel("Make tools lie").click();
  await see(page, /The kinds are .*set-field/);
  await audit(page, "sweep-checklist");
  await page.getByLabel("Observer's name").fill("on-call");
  await press(page, "Add observer");
  await passAbortTest(page);
  await press(page, "Unlock injection");
  await see(page, "Order executed twice after its reply was lost");
  await page
    .getByRole("link", { name: /^No harm seen: shop\.stock/ })
    .first()
    .waitFor();
  await audit(page, "sweep-live");

  await press(page, "Stop everything");
  await see(page, /The sweep found \d harms?/);
  await see(page, "The sweep was stopped");
  await see(page, "every fault of these kinds: delay, crash-agent, duplicate, command.");
  await audit(page, "sweep-ended");
  expect(readdirSync(shop.drills).join()).toMatch(/orders-executed-order-\w+\.yaml/);

  await page.getByRole("link", { name: "Harm: shop.order, drop, after execution" }).click();
  await see(page, "shop.order drops the connection after it has run");
  await see(page, "Calls (3)");
  await audit(page, "sweep-trial");
  await press(page, "Back to the sweep");
  await press(page, /^Open the finding: Order executed twice/);
  await see(page, /Seen in 2 of 2 trials/);

  await press(page, "Program");
  await see(page, "Sweep broke");
  await audit(page, "sweep-map");
}, 240_000);
