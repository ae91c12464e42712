import { join } from "node:path";
import { test } from "vitest";
import { DESKTOP, folder, privateDesktop } from "../../tests/window/harness";
import { report, ROUNDS } from "./figures";
import { launch } from "./paint";

test("start-up, beside an empty Tauri app", async () => {
  const frames = folder();
  const env = { ...(await privateDesktop({ frames })), DRILLBOOK_HOME: folder() };
  const screen = join(frames, "Xvfb_screen0");
  const rounds = [];
  // The first round warms the caches, and is left out.
  for (let round = 0; round <= ROUNDS; round++) {
    const ours = await launch(DESKTOP, env, screen);
    const empty = await launch(process.env.EMPTY_WINDOW ?? "", env, screen);
    if (round > 0) rounds.push({ ours, empty });
  }
  console.log("| | Drillbook | Empty app | Ratio |");
  report(
    "First useful paint",
    "ms",
    rounds.map((it) => it.ours.paint),
    rounds.map((it) => it.empty.paint),
  );
  report(
    "Memory (PSS)",
    "MB",
    rounds.map((it) => it.ours.held),
    rounds.map((it) => it.empty.held),
  );
});
