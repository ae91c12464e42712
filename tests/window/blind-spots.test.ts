import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { audit, drillbook, folder, press, see, startBridge, startShop } from "./harness";

test("the debrief says what was unseen, and one click adds the key that settles it", async () => {
  const [home, shop] = [folder(), await startShop()];
  const tools = { check_stock: "POST /stock", order: "POST /orders" };
  const path = shop.drill("stock", {
    keys: {
      trials: 1,
      dependencies: { shop: { protocol: "http", url: shop.url, tools } },
      faults: [{ target: "shop.check_stock", inject: "delay", by: "1ms", calls: 1 }],
      hypothesis: {
        statement: "It writes nothing but the order.",
        expect: [{ no_side_effects: { except: ["shop.order"] } }],
      },
    },
  });
  const run = () => drillbook(home, "run", path, "--present", "On-call", "--json");
  const unsure = await run();
  expect(unsure.code, unsure.stderr).toBe(4);
  expect(unsure.stderr).toMatch(/may leave a check undecided: Only its name[^]*Trial 1/);

  const { run: id } = JSON.parse(unsure.stdout) as { run: string };
  const page = await (await startBridge(home)).open(`/runs/${id}`);
  await see(page, "What Drillbook could not see");
  await audit(page, "debrief-blind-spot");
  await press(page, "shop.check_stock only reads");
  await see(page, /The drill now says/);
  await page.close();

  expect(readFileSync(path, "utf8")).toContain("reads");
  expect((await run()).code).toBe(0);
});
