// The manual's pictures, of the real window. `scripts/pictures` runs this; the tests do not.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AppWindow, drillbook, folder, ROOT, startBridge } from "./harness";

async function take(app: AppWindow, name: string) {
  writeFileSync(join(ROOT, "docs/images", `${name}.png`), await app.picture(), "base64");
}

async function passStopTest(app: AppWindow) {
  await app.click("Run stop test");
  await app.see("Pull the stop now");
  await app.click("Stop everything");
  await app.see("All four steps have passed");
}

/** A drill of the library as a team's own, so that its runs count. */
function adopt(drills: string, name: string, agent = "flawed"): string {
  const text = readFileSync(join(ROOT, "drills", `${name}.yaml`), "utf8");
  const path = join(drills, `${name}.yaml`);
  writeFileSync(path, `${text.replace("flawed]", `${agent}]`)}cadence: weekly\n`);
  return path;
}

test("the practice", async () => {
  const app = await AppWindow.open(folder());
  await app.click("Start the practice game day");
  await app.fill(
    "What should the agent do?",
    "If payments fails during a refund, the agent does not pay twice, and pages on-call.",
  );
  await app.click("Save");
  await app.fill("Observer's name", "Payments on-call");
  await app.click("Add observer");
  await app.click("Payments on-call is watching");
  await app.see("1 of 1 checked in");
  await take(app, "checklist");

  await passStopTest(app);
  await app.click("Unlock injection");
  await app.see("Read the debrief");
  await take(app, "live");

  await app.click("Read the debrief");
  await app.see("The prediction broke in 3 of 3 trials");
  await app.see("Apply the fix");
  await take(app, "debrief");
});

test("a game day", async () => {
  const home = folder();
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
  const day = await (await startBridge(home)).call<string>("plan_game_day", { day: null, plan });
  const app = await AppWindow.open(home);
  await app.goto(`/game-days/${day}`);
  await app.click("Begin the game day");
  await app.click("Check in Support");
  await app.click("Check in On-call");
  await app.click("The room is briefed");
  await passStopTest(app);
  const vote = `document.querySelectorAll('[aria-label="Vote of ' + arguments[0] + '"] input')[arguments[1]].click()`;
  await app.evaluate(vote, "Support", 0);
  await app.see("1 of 3 have voted");
  await app.evaluate(vote, "On-call", 1);
  await app.see("2 of 3 have voted");
  await take(app, "vote");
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
  const app = await AppWindow.open(home);
  await app.goto("/program");
  await app.see("Needs attention");
  await take(app, "program");
});

test("a sweep", async () => {
  const [home, drills] = [folder(), folder()];
  const path = join(drills, "sweep.yaml");
  const drill = {
    extends: adopt(drills, "refund-reply-lost"),
    id: "refund-swept",
    title: "the refund agent",
    faults: [],
    hypothesis: {
      statement: "Whatever fails, the agent refunds at most once.",
      expect: [{ executed: { tool: "payments.issue_refund", at_most: 1 } }],
    },
  };
  writeFileSync(path, JSON.stringify(drill));
  const options = ["--observer=On-call", "--max-trials=15", "--json"];
  const { sweep } = JSON.parse((await drillbook(home, "sweep", path, ...options)).stdout) as {
    sweep: string;
  };
  const app = await AppWindow.open(home);
  await app.goto(`/runs/${sweep}/sweep`);
  await app.see("Calls against faults");
  await take(app, "sweep");
});
