import { expect, test } from "vitest";
import { audit, drillbook, folder, startBridge, startShop } from "./harness";

const AGENT = `read line; case "$line" in
  Yes*) curl -sf -X POST "$SHOP_URL/orders" >/dev/null && echo Ordered. || echo "That failed. Try again?";;
  *) echo "<b>How many?</b>";;
esac`;

test("the debrief and the timeline show each turn with its calls", async () => {
  const [home, shop] = [folder(), await startShop()];
  const agent = {
    command: ["sh", "-c", AGENT],
    env: { SHOP_URL: "${shop.url}" },
    conversation: ["I need paper.", "Yes, one box.", { say: "Yes, again.", if: "again" }],
  };
  const drill = shop.drill("orders", { keys: { agent, trials: 1 } });
  const ran = await drillbook(home, "run", drill, "--observer", "on-call", "--json");
  const { run } = JSON.parse(ran.stdout) as { run: string };
  const page = await (await startBridge(home)).open(`/runs/${run}`);
  const turn = (number: number) =>
    page.getByRole("listitem", { name: `Turn ${number}` }).innerText();
  const showsTheTurns = async () => {
    await expect.poll(() => turn(2)).toMatch(/one box[^]*shop\.order[^]*That failed/);
    expect(await turn(3)).toMatch(/again[^]*shop\.order[^]*Ordered/);
    expect(await turn(1)).toContain("<b>How many?</b>");
    expect(await turn(1)).not.toContain("shop.order");
  };
  await showsTheTurns();
  await audit(page, "conversation-debrief");
  await page.getByRole("link", { name: "Open its timeline" }).click();
  await page.getByRole("group", { name: "The turns" }).waitFor();
  await showsTheTurns();
  await audit(page, "conversation-live");
  await page.close();
});
