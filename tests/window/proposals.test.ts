import { expect, test } from "vitest";
import { audit, drillbook, folder, press, see, startBridge, startShop } from "./harness";

test("a read that is confirmed is written into the proposed drill", async () => {
  const [home, shop] = [folder(), await startShop()];
  const tools = { check_stock: "POST /stock", order: "POST /orders" };
  const dependencies = { shop: { protocol: "http", url: shop.url, tools } };
  const ran = await drillbook(
    home,
    "baseline",
    shop.drill("orders", { keys: { dependencies } }),
    "--json",
  );
  const { run } = JSON.parse(ran.stdout) as { run: string };
  const page = await (await startBridge(home)).open(`/connect?run=${run}`);
  await press(page, "Pick: shop.order does its work, then reports an error");
  await page.getByLabel("shop.check_stock changes nothing").check();
  await audit(page, "connect-guessed-reads");
  await press(page, "Write the drill");
  await see(page, "Your drill is ready");
  await expect.poll(() => page.locator("main pre").innerText()).toMatch(/reads:\W+check_stock/);
  await page.close();
});
