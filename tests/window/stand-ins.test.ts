import { expect, test } from "vitest";
import { audit, folder, passAbortTest, press, see, startBridge, startShop } from "./harness";

test("an agent whose vendor has no staging is connected to a stand-in", async () => {
  const page = await (await startBridge(folder())).open("/connect");
  await page.getByLabel("Its folder").fill(folder());
  await page
    .getByLabel("The command that starts its task")
    .fill("curl -s -d a=1 ${pay.url}/refunds");
  await press(page, "Add a dependency");
  const link = page.getByRole("group").filter({ has: page.getByLabel("Its real address") });
  await link.getByLabel("Name", { exact: true }).fill("pay");
  await link.getByLabel("Kind").selectOption("http");
  await link.getByLabel("Its real address").fill("https://api.pay.test");
  await see(page, "api.pay.test is staging");
  await link.getByLabel("It has no staging").check();
  await expect.poll(() => page.getByText("api.pay.test is staging").count()).toBe(0);
  await audit(page, "connect-stand-in");
  await press(page, "Run a baseline");
  await see(page, "It made 1 call, and wrote through 1 tool.");

  const run = new URL(page.url().replace("#", "")).searchParams.get("run");
  await page.goto(page.url().replace(/\/connect.*/, `/runs/${run}`));
  await see(page, /Drillbook played pay/);
  await audit(page, "debrief-stand-in");
});

test("trials on stand-ins run side by side", async () => {
  const [bridge, shop] = [await startBridge(folder()), await startShop()];
  const tools = { stock: "POST /stock", order: "POST /orders" };
  const dependencies = { shop: { protocol: "http", tools, stand_in: [{ reply: { ok: true } }] } };
  const path = shop.drill("orders", { calls: 1, keys: { dependencies } });
  const page = await bridge.open(`/checklist?path=${encodeURIComponent(path)}`);
  await page.getByLabel("Trials at a time").selectOption("2");
  await page.getByLabel("Observer's name").fill("on-call");
  await press(page, "Add observer");
  await passAbortTest(page);
  await audit(page, "checklist-jobs");
  await press(page, "Unlock injection");
  await press(page, "Read the debrief");
  await see(page, "Up to 2 trials side by side");
});
