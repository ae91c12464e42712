import { join } from "node:path";
import { test } from "vitest";
import { DESKTOP, folder, privateDesktop } from "../../tests/window/harness";
import { report, ROUNDS } from "./figures";
import { launch } from "./paint";

// Drillbook turns off WebKit's GPU renderer where there is no GPU, so the peer is told the same.
const RENDERERS = { "without the GPU renderer": "1", "with it": "0" };

test.each(Object.entries(RENDERERS))(
  "start-up, beside an empty Tauri app, %s",
  async (how, off) => {
    const frames = folder();
    const env = {
      ...(await privateDesktop({ frames })),
      DRILLBOOK_HOME: folder(),
      WEBKIT_DISABLE_DMABUF_RENDERER: off,
    };
    const screen = join(frames, "Xvfb_screen0");
    const ours = [];
    const empty = [];
    // The first round warms the caches, and is left out.
    for (let round = 0; round <= ROUNDS; round++) {
      ours.push(await launch(DESKTOP, env, screen));
      empty.push(await launch(process.env.EMPTY_WINDOW ?? "", env, screen));
    }
    console.log(`| Both ${how} | Drillbook | Empty app | Ratio |`);
    const [a, b] = [ours.slice(1), empty.slice(1)];
    report(
      "First useful paint",
      "ms",
      a.map((start) => start.paint),
      b.map((start) => start.paint),
    );
    report(
      "Memory (PSS)",
      "MB",
      a.map((start) => start.held),
      b.map((start) => start.held),
    );
  },
);
