// The manual's pictures. `scripts/pictures` runs this; the tests do not.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { drillbook, folder, passAbortTest, press, ROOT, see, startBridge } from "./harness";

/** As WebP, which is much smaller than the PNG that Playwright would write. */
async function take(page: Page, name: string) {
  await page.locator("[data-loading]").first().waitFor({ state: "detached" });
  await page.mouse.move(0, 0);
  const browser = await page.context().newCDPSession(page);
  const { data } = await browser.send("Page.captureScreenshot", { format: "webp", quality: 70 });
  writeFileSync(join(ROOT, "docs/images", `${name}.webp`), data, "base64");
}

/** A drill of the library as a team's own, so that its runs count. */
function adopt(drills: string, name: string, agent = "flawed"): string {
  const text = readFileSync(join(ROOT, "drills", `${name}.yaml`), "utf8");
  const path = join(drills, `${name}.yaml`);
  writeFileSync(path, `${text.replace("flawed]", `${agent}]`)}cadence: weekly\n`);
  return path;
}

test("the practice", async () => {
  const page = await (await startBridge(folder())).open("/learn");
  await press(page, "Start the practice game day");
  await page
    .getByLabel("What should the agent do?")
    .fill("If payments fails during a refund, the agent does not pay twice, and pages on-call.");
  await press(page, /^Save$/);
  await page.getByLabel("Observer's name").fill("Payments on-call");
  await press(page, "Add observer");
  await see(page, "Pull the stop yourself");
  await page.getByLabel("Payments on-call is watching").click();
  await see(page, "1 of 1 checked in");
  await page.setViewportSize({ width: 1360, height: 980 });
  await take(page, "checklist");
  await page.setViewportSize({ width: 1360, height: 800 });

  await passAbortTest(page);
  await page.getByRole("button", { name: "Unlock injection", disabled: false }).click();
  await see(page, "Read the debrief");
  await take(page, "live");

  await press(page, "Read the debrief");
  await see(page, "The prediction broke in 3 of 3 trials");
  await take(page, "debrief");
});

test("a game day", async () => {
  const bridge = await startBridge(folder());
  const plan = {
    title: "Refunds",
    starts: "2099-01-12T14:00:00",
    zone: "Europe/Berlin",
    minutes: 60,
    agenda: [{ path: adopt(folder(), "refund-reply-lost") }],
    facilitator: "Platform lead",
    stop_holder: "On-call",
    observers: [
      { name: "On-call", watches: "the ledger" },
      { name: "Support", watches: "the case queue" },
    ],
  };
  const day = await bridge.call<string>("plan_game_day", { day: null, plan });
  const page = await bridge.open(`/game-days/${day}`);
  await press(page, "Begin the game day");
  await press(page, "Check in Support");
  await press(page, "Check in On-call");
  await press(page, "The room is briefed");
  await passAbortTest(page);
  await see(page, "All four steps have passed");
  for (const [name, vote] of Object.entries({ Support: "Holds", "On-call": "Breaks" })) {
    await page
      .getByRole("radiogroup", { name: `Vote of ${name}` })
      .getByLabel(vote)
      .click();
  }
  await see(page, "2 of 3 have voted");
  await take(page, "vote");
});

test("the program", async () => {
  const [home, drills] = [folder(), folder()];
  const broken = adopt(drills, "refund-reply-lost");
  const held = adopt(drills, "search-dies", "fixed");
  for (const [code, path] of [held, broken].entries()) {
    const ran = await drillbook(home, "run", path, "--present", "On-call");
    expect(ran.code, ran.stderr).toBe(code);
  }
  const bridge = await startBridge(home);
  await bridge.call("open_folder", { path: drills });
  const page = await bridge.open("/program");
  await see(page, "Needs attention");
  await take(page, "program");
});
