import { beforeAll, expect, test } from "vitest";
import {
  AppWindow,
  drillbook,
  type Env,
  folder,
  privateDesktop,
  type Shop,
  start,
  startShop,
  startTray,
  until,
} from "./harness";

let shop: Shop;
let desktop: Env;
let tray: Awaited<ReturnType<typeof startTray>>;

beforeAll(async () => {
  shop = await startShop();
  desktop = await privateDesktop({ managed: true });
  tray = await startTray(desktop);
  shop.drill("waiting", { waits: true });
});

/** A window whose own run has an agent alive under a fault. */
async function liveRun(home: string): Promise<AppWindow> {
  const app = await AppWindow.open(home, { desktop, args: [shop.drills] });
  await app.click("Begin checklist: The waiting drill");
  await app.fill("Observer's name", "On-call");
  await app.click("Add observer");
  await app.click("Run stop test");
  await app.see("Pull the stop now");
  await app.see("Ctrl+Alt+X in any app");
  await app.click("Stop everything");
  await app.click("Unlock injection");
  await app.see("Injecting");
  await until("the agent to wait", () => shop.waiting() === 1);
  return app;
}

async function expectStopped(home: string, cause: string) {
  await until("the agent to be gone", () => shop.waiting() === 0);
  const run = await until("a verdict", async () => {
    const [latest] = JSON.parse((await drillbook(home, "runs", "--json")).stdout) as {
      run: string;
      verdict: string | null;
    }[];
    return latest?.verdict ? latest : undefined;
  });
  expect(run.verdict).toBe("aborted");
  expect((await drillbook(home, "show", run.run)).stdout).toContain(cause);
}

test("the global shortcut stops a run while the page is frozen", async () => {
  const home = folder();
  const app = await liveRun(home);
  await app.freeze();
  await app.xdotool("key", "ctrl+alt+x");
  await expectStopped(home, "Ctrl+Alt+X");
  await app.close();
});

test("the tray stops a run while the page is frozen", async () => {
  const home = folder();
  const app = await liveRun(home);
  await app.freeze();
  await tray.click("Stop Everything");
  await expectStopped(home, "from the tray");
  await app.close();
});

test.each([
  ["shortcut", (app: AppWindow) => app.xdotool("key", "ctrl+alt+x")],
  ["tray", () => tray.click("Stop Everything")],
])("a stop from the %s that is not confirmed raises the alarm", async (way, pull) => {
  let heard = "";
  start("dbus-test-tool", ["echo", "--name=org.freedesktop.Notifications"], desktop);
  start("dbus-monitor", [], desktop).stdout?.on("data", (words) => (heard += words));
  await until("the monitor", () => heard);
  const home = folder();
  const app = await AppWindow.open(home, { desktop });
  await app.see("Nothing is running");
  // Its undo fails, so the fault is left behind. It runs in another process than the window's.
  const faults = [{ target: "shop", inject: "command", run: "true", undo: "false" }];
  const path = shop.drill(way, { waits: true, keys: { faults } });
  const ran = drillbook(home, "run", path, "--observer", "CI");
  await until("the agent to wait", () => shop.waiting() === 1);
  await pull(app);
  await app.see("The stop is NOT confirmed");
  await until("the notification", () => /member=Notify[^]*NOT confirmed/.test(heard));
  await app.screenshot(`alarm-${way}`);
  expect((await ran).code).toBe(6);
  await app.close();
});

test("closing the window stops its run", async () => {
  const home = folder();
  const app = await liveRun(home);
  await app.xdotool("key", "alt+F4");
  await expectStopped(home, "The window was closed");
  await app.close();
});

test("a run from the command line shows live, and the window's button stops it", async () => {
  const home = folder();
  const app = await AppWindow.open(home, { desktop });
  await app.see("Nothing is running");
  const ran = drillbook(home, "run", shop.drill("elsewhere", { waits: true }), "--observer", "CI");
  await until("the agent to wait", () => shop.waiting() === 1);
  await app.click("The elsewhere drill");
  await app.see("A broken connection");

  await app.click("Agent's output");
  await app.see(`<img src="/none"`);
  expect(await app.evaluate(`return document.querySelector("main img")`)).toBeNull();

  await app.click("Stop everything");
  expect((await ran).code).toBe(5);
  await until("the agent to be gone", () => shop.waiting() === 0);
  await app.see("Stopped, and confirmed in");
  await app.see(/already reached a tool[^]*shop\.order/);
  await app.screenshot("stopped");
  await app.close();
});
