import { expect, test } from "vitest";
import { drillbook, folder, press, see, startBridge, startShop } from "./harness";

test("what is half typed is still there after another screen and Back", async () => {
  const [home, shop] = [folder(), await startShop()];
  const path = shop.drill("orders", { keys: { trials: 1 } });
  const ran = await drillbook(home, "run", path, "--present", "On-call", "--json");
  const { run, findings } = JSON.parse(ran.stdout) as { run: string; findings: { id: string }[] };
  const bridge = await startBridge(home);
  for (const [screen, label] of [
    ["/game-days/plan", /^Title/],
    [`/findings/${findings[0]?.id}`, /^Comment$/],
    [`/runs/${run}`, /note/i],
  ] as const) {
    const page = await bridge.open(screen);
    const field = page.getByRole("textbox", { name: label });
    await field.fill("Half a thought");
    await press(page, /^Glossary$/);
    await see(page, "Blind spot");
    await page.goBack();
    expect(await field.inputValue()).toBe("Half a thought");
    await page.close();
  }
});
