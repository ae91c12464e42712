// "Production" here is a loopback test server.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  audit,
  folder,
  passAbortTest,
  press,
  see,
  startBridge,
  startShop,
  submit,
  until,
} from "./harness";

interface Checklist {
  id: string;
  digest: string;
}

async function runInThePast(home: string, path: string, days: number) {
  const bridge = await startBridge(home, { DAYS_AGO: String(days) });
  const { id: checklist, digest } = await bridge.call<Checklist>("begin_checklist", { path });
  const observers = [{ name: "On-call", checked_in: true }];
  await bridge.call("check_staging", { checklist });
  await bridge.call("set_observers", { checklist, observers });
  await bridge.call("test_abort", { checklist, by_hand: false });
  const run = await bridge.call<string>("unlock", { checklist, digest });
  const ended = await until("a verdict", async () => {
    const view = await bridge.call<{ live: boolean; judgement: object }>("get_run", { run });
    return view.live ? undefined : view;
  });
  expect(ended.judgement).toMatchObject({ verdict: "held" });
}

test("production is earned step by step in the window, and looks unlike staging", async () => {
  const [home, shop] = [folder(), await startShop()];
  const faults = [{ target: "shop.order", inject: "delay", by: "10ms" }];
  const staging = shop.drill("slow-orders", { keys: { faults, trials: 1, cadence: "weekly" } });
  const file = join(folder(), "production.yaml");
  writeFileSync(file, readFileSync(staging, "utf8").replace(`"staging"`, `"production"`));
  for (const days of [5, 3]) await runInThePast(home, staging, days);

  const bridge = await startBridge(home);
  const page = await bridge.open("/program");
  await press(page, "Settings");
  await page.getByLabel(/run in production/).click();
  await until(
    "the opt-in",
    async () => (await bridge.call<{ production: boolean }>("get_settings")).production,
  );
  await page.goto(`${bridge.url}/#/checklist?path=${encodeURIComponent(file)}`);
  await see(page, "only 2 staging runs");
  await see(page, "Meet the other conditions first.");
  await audit(page, "checklist-production-gate");

  await runInThePast(home, staging, 1);
  await page.getByLabel("Facilitator").fill("SRE lead");
  await press(page, "Name the facilitator");
  await page.getByLabel("Observer's name").fill("On-call");
  await press(page, "Add observer");
  await page.getByLabel("On-call is watching").click();
  await page.getByRole("button", { name: "Sign as the approver", disabled: false }).click();
  await page.getByLabel("Approver's name").fill("sre lead");
  await submit(page, "Sign");
  await see(page, "other than the facilitator");
  await see(page, "Injection is locked");
  await press(page, "Sign as the approver");
  await page.getByLabel("Approver's name").fill("Head of the shop");
  await audit(page, "production-sign", []);
  await submit(page, "Sign");

  await passAbortTest(page);
  await see(page, "All four steps have passed");
  await audit(page, "checklist-production-earned");
  await press(page, /^Unlock injection/);
  await see(page, "This run was made in production.");
  await audit(page, "replay-production");

  await page.goto(`${bridge.url}/#/program`);
  await page.getByRole("group", { name: "Figures by team" }).getByRole("link").nth(4).click();
  await see(page, "Observed runs of shop");
  await expect.poll(() => page.locator("tbody tr").count()).toBe(4);
  await page.getByRole("radio", { name: "Prediction broken" }).click();
  await see(page, "No run fits");
  await page.close();
});
