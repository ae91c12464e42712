import { expect, test } from "vitest";
import { AppWindow, drillbook, folder, type Shop, startShop } from "../../tests/window/harness";
import { report, ROUNDS } from "./figures";

const LONG = Number(process.env.CALLS ?? 100_000);

// Runs in the page: from following the link until the rows and the timeline have been painted.
const OPEN = `return (async (path) => {
  const frame = () => new Promise(requestAnimationFrame);
  const drawn = () => document.querySelector("[role=gridcell] code") && document.querySelector("[class*=bucket]");
  const began = performance.now();
  location.hash = path;
  while (!drawn()) await frame();
  await frame();
  return performance.now() - began;
})(arguments[0])`;

// Scrolls from the middle at three rows a frame, and gives the time of each frame.
const SCROLL = `return (async () => {
  const table = document.querySelector("[role=grid]");
  const frame = () => new Promise(requestAnimationFrame);
  table.scrollTop = table.scrollHeight / 2;
  const times = [];
  let last = await frame();
  for (const until = last + 10000; times.length < 150 && last < until; ) {
    table.scrollTop += 100;
    const now = await frame();
    times.push(now - last);
    last = now;
  }
  return times;
})()`;

async function record(shop: Shop, home: string, calls: number): Promise<string> {
  const drill = shop.drill(`calls-${calls}`, {
    calls: calls - 2,
    keys: { baseline: false, trials: 1 },
  });
  const { code, stdout, stderr } = await drillbook(
    home,
    "run",
    drill,
    "--observer",
    "bench",
    "--json",
  );
  expect(code, stderr).toBe(1);
  return (JSON.parse(stdout) as { run: string }).run;
}

async function view(app: AppWindow, run: string) {
  // A fresh page, so that nothing is drawn from what was read before.
  await app.goto("/learn");
  await app.reload();
  await app.see("Start the practice game day");
  const open = await app.evaluate<number>(OPEN, `/runs/${run}/live`);
  return { open, frames: await app.evaluate<number[]>(SCROLL) };
}

test("a long run, beside one of 1,000 calls", async () => {
  const [home, shop] = [folder(), await startShop()];
  const [short, long] = [await record(shop, home, 1000), await record(shop, home, LONG)];
  const app = await AppWindow.open(home);
  const shorts = [];
  const longs = [];
  for (let round = 0; round < ROUNDS; round++) {
    shorts.push(await view(app, short));
    longs.push(await view(app, long));
  }
  const calls = LONG.toLocaleString("en");
  await app.see(`Calls (${calls})`);
  console.log(`| | ${calls} calls | 1,000 calls | Ratio |`);
  report(
    "Opening",
    "ms",
    longs.map((timing) => timing.open),
    shorts.map((timing) => timing.open),
  );
  const frames = [
    longs.flatMap((timing) => timing.frames),
    shorts.flatMap((timing) => timing.frames),
  ] as const;
  report("A frame of scrolling, median", "ms", ...frames);
  report("A frame of scrolling, 95th percentile", "ms", ...frames, 0.95);
});
