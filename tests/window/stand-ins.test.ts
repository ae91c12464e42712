import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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
  const description = join(folder(), "openapi.json");
  const made = { 201: { content: { "application/json": { example: { id: "re_9" } } } } };
  writeFileSync(
    description,
    JSON.stringify({ paths: { "/refunds": { post: { responses: made } } } }),
  );
  page.once("dialog", (picker) => void picker.accept(description));
  await press(page, "Draft from a file…");
  await expect.poll(() => link.getByLabel("The stand-in's answers").inputValue()).toContain("re_9");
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

test("a baseline is recorded as a stand-in", async () => {
  const [bridge, shop] = [await startBridge(folder()), await startShop()];
  const path = shop.drill("orders", { calls: 1 });
  const page = await bridge.open(`/drills/edit?path=${encodeURIComponent(path)}`);
  await press(page, "Record stand-ins…");
  await press(page, "Run a baseline and record it");
  await see(page, /shop: 2 answers in/);
  await audit(page, "recorded-stand-ins");
  expect(readFileSync(join(shop.drills, "stand-ins/shop.yaml"), "utf8")).toContain("in stock");
});
