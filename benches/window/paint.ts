import { execFileSync } from "node:child_process";
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Env, start } from "../../tests/window/harness";
import { end } from "../../tests/window/harness/processes";

const ACCENT = 0x2549c7;
/** No icon has a stretch of that colour this wide. */
const BUTTON_PIXELS = 180;

/** Reads the display's own memory, so that the clock stops when a person could see the button. */
function showsButton(screen: string, width: number): boolean {
  const file = openSync(screen, "r");
  const header = Buffer.alloc(100);
  readSync(file, header, 0, header.length, 0);
  const pixels = header.readUInt32BE(0) + 12 * header.readUInt32BE(76);
  const row = Buffer.alloc(header.readUInt32BE(48));
  let found = false;
  for (let y = 0; y < 820 && !found; y += 4) {
    readSync(file, row, 0, row.length, pixels + y * row.length);
    for (let x = 0, stretch = 0; x < row.length && !found; x += 16) {
      stretch = (row.readUInt32LE(x) & 0xffffff) === ACCENT ? stretch + 4 : 0;
      found = stretch >= width;
    }
  }
  closeSync(file);
  return found;
}

/** The proportional set size of a process group, in MB. */
function memory(group: number | undefined): number {
  const pids = execFileSync("pgrep", ["--pgroup", String(group)], { encoding: "utf8" })
    .trim()
    .split("\n");
  const kilobytes = pids.map((pid) =>
    Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1]),
  );
  return kilobytes.reduce((sum, size) => sum + size) / 1024;
}

/** Starts an app, and times it until a primary button at least `width` pixels wide is on screen. */
export async function launch(program: string, env: Env, screen: string, width = BUTTON_PIXELS) {
  while (showsButton(screen, width)) await sleep(20);
  const began = performance.now();
  const app = start(program, [], env);
  while (!showsButton(screen, width)) await sleep(10);
  const paint = performance.now() - began;
  await sleep(2000);
  const held = memory(app.pid);
  await end(app);
  return { paint, held };
}
