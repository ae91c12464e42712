import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { DESKTOP, drillbook, folder, privateDesktop, run } from "../../tests/window/harness";
import { report } from "../window/figures";
import { launch } from "../window/paint";

const ROUNDS = Number(process.env.ROUNDS ?? 5);
const DRILLS = Number(process.env.DRILLS ?? 500);
/** "Schedule a game day", which shows only once the figures do. */
const BUTTON_PIXELS = 120;
const homes = { large: "", tenth: "", calls: "" };

async function seed(drills: number, callsEach = 0): Promise<string> {
  const home = folder();
  const seeded = await run(process.env.SEED_PROGRAM ?? "", [home, `${drills}`, `${callsEach}`]);
  expect(seeded.code, seeded.stderr).toBe(0);
  console.log(`${seeded.stdout.trim()}, ${drills * callsEach} calls`);
  return home;
}

beforeAll(async () => {
  [homes.large, homes.tenth, homes.calls] = await Promise.all([
    seed(DRILLS),
    seed(DRILLS / 10),
    seed(DRILLS / 10, 2000),
  ]);
}, 900_000);

/** Takes turns, so that both meet the same load. The first round only warms up. */
async function compare(what: string, ours: () => Promise<number>, peer: () => Promise<number>) {
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++)
    rounds.push({ ours: await ours(), peer: await peer() });
  rounds.shift();
  report(
    what,
    "ms",
    rounds.map((round) => round.ours),
    rounds.map((round) => round.peer),
  );
}

const status =
  (home: string, cached = true) =>
  async () => {
    if (!cached) rmSync(join(home, "folds.cache"), { force: true });
    const began = performance.now();
    expect((await drillbook(home, "status")).code).toBe(0);
    return performance.now() - began;
  };

test("status", async () => {
  const { large, tenth, calls } = homes;
  await compare("`status`, beside a tenth of the size", status(large), status(tenth));
  await compare("The same with no cache", status(large, false), status(tenth, false));
  await compare("`status` with 2,000 calls a drill, beside none", status(calls), status(tenth));
  await compare("The same with no cache", status(calls, false), status(tenth, false));
});

test("opening the app", async () => {
  const frames = folder();
  const [env, screen] = [await privateDesktop({ frames }), join(frames, "Xvfb_screen0")];
  const open = (home: string) => async () =>
    (await launch(DESKTOP, { ...env, DRILLBOOK_HOME: home }, screen, BUTTON_PIXELS)).paint;
  await compare("Opening the app, beside an empty data folder", open(homes.large), open(folder()));
});
