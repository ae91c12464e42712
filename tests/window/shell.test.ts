import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import {
  AppWindow,
  DESKTOP,
  drillbook,
  type Env,
  folder,
  privateDesktop,
  run,
  type Shop,
  start,
  startShop,
  until,
} from "./harness";

let shop: Shop;
let desktop: Env;

beforeAll(async () => {
  shop = await startShop();
  desktop = await privateDesktop({ managed: true });
  shop.drill("orders");
});

test.each([undefined, ":no-such"])(
  "with the display %s it points to the command line",
  async (display) => {
    const { code, stderr } = await run(DESKTOP, [], {
      ...desktop,
      DISPLAY: display,
      DRILLBOOK_HOME: folder(),
    });
    expect(code).toBe(2);
    expect(stderr).toContain("drillbook practice");
    expect(stderr).not.toContain("panicked");
  },
);

test("a second launch hands its folder to the first window, and ends", async () => {
  const app = await AppWindow.open(folder(), { desktop });
  await app.see("Start the practice game day");
  expect((await run(DESKTOP, [shop.drills], app.env)).code).toBe(0);
  await app.see("The orders drill");
  await app.close();
});

test("a folder opens by the native dialog, and a broken file hides no other", async () => {
  writeFileSync(
    join(shop.drills, "broken.yaml"),
    "version: 1\nid: broken\nagnet: {}\nfaults: []\n",
  );
  const app = await AppWindow.open(folder(), { desktop });
  await app.click("Drills");
  await app.click("Open a folder");
  const dialog = ["search", "--onlyvisible", "--name", "Open a folder of drills"];
  await until("the dialog", () =>
    app.xdotool(...dialog, "windowactivate", "--sync").then(() => true),
  );
  // GTK's dialog takes a typed path, but only once it has finished drawing; so try until it goes.
  await until("the dialog to take the path", async () => {
    if ((await run("xdotool", dialog, app.env)).code !== 0) return true;
    await app.xdotool(
      "key",
      "alt+Home",
      "sleep",
      "0.5",
      "key",
      "ctrl+l",
      "ctrl+a",
      "type",
      shop.drills,
    );
    await app.xdotool("sleep", "0.5", "key", "Return", "sleep", "0.5");
    return false;
  });
  await app.see("The orders drill");
  await app.see(/broken.yaml needs mending\s+Line 3:.*agent/);
  await app.close();
});

test("the window's size is remembered", async () => {
  const home = folder();
  const first = await AppWindow.open(home, { desktop });
  await first.see("Start the practice game day");
  await first.xdotool("getactivewindow", "windowsize", "--sync", "1111", "700");
  await expect.poll(() => first.evaluate("return innerWidth")).toBe(1111);
  await first.xdotool("key", "ctrl+q");
  await first.ended();

  const second = await AppWindow.open(home, { desktop });
  await expect.poll(() => second.evaluate("return innerWidth")).toBe(1111);
  await second.close();
});

test("the page can run no other script, reach no address and use no plugin but the pickers", async () => {
  const app = await AppWindow.open(folder(), { desktop });
  await app.see("Start the practice game day");
  const refused = (action: string) =>
    app.evaluate(`return new Promise((done) => {
      addEventListener("securitypolicyviolation", (event) => done(event.effectiveDirective), { once: true });
      ${action};
    })`);
  expect(
    await refused(
      `document.body.append(Object.assign(document.createElement("script"), { text: "1" }))`,
    ),
  ).toMatch(/^script-src/);
  expect(await refused(`fetch("${shop.url}/stock").catch(() => {})`)).toBe("connect-src");
  const asked = await app.evaluate(
    `return __TAURI_INTERNALS__.invoke("plugin:global-shortcut|unregister_all").catch(String)`,
  );
  expect(asked).toContain("not allowed");
  await app.close();
});

test("a data folder that cannot be opened is explained in a dialog", async () => {
  const home = folder();
  writeFileSync(join(home, "record.db"), "This is no database, but it is long enough to be read.");
  const env = { ...desktop, DRILLBOOK_HOME: home };
  const app = start(DESKTOP, [], env);
  const dialog = ["search", "--onlyvisible", "--name", "Drillbook cannot start"];
  await until("the dialog", async () => (await run("xdotool", dialog, env)).code === 0);
  await until("the dialog to take the key", async () => {
    await run("xdotool", ["key", "Return"], env);
    return app.exitCode !== null;
  });
  expect(app.exitCode).toBe(2);
  expect(readFileSync(join(home, "record.db"), "utf8")).toContain("no database");
});

test("what is overdue is told to the desktop, and a ticket opens in the browser", async () => {
  const [home, programs] = [folder(), folder()];
  const opened = join(programs, "opened");
  writeFileSync(join(programs, "xdg-open"), `#!/bin/sh\necho "$1" >> ${opened}\n`, { mode: 0o755 });
  await drillbook(home, "run", shop.drill("late", { keys: { trials: 1 } }), "--observer", "CI");
  const [{ id }] = JSON.parse((await drillbook(home, "findings", "--json")).stdout);
  const ticket = "https://tracker.invalid/SHOP-7";
  await drillbook(home, "findings", "set", id, "--due", "2020-01-01", "--ticket", ticket);

  let heard = "";
  start("dbus-test-tool", ["echo", "--name=org.freedesktop.Notifications"], desktop);
  start("dbus-monitor", [], desktop).stdout?.on("data", (words) => (heard += words));
  await until("the monitor", () => heard);
  const env = { PATH: `${programs}:${process.env.PATH}` };
  const app = await AppWindow.open(home, { desktop, env });
  await app.click("See the finding");
  const refused = await app.evaluate(
    `return __TAURI_INTERNALS__.invoke("open_link", { address: arguments[0] }).catch(String)`,
    `file://${opened}`,
  );
  expect(refused).toContain("Only an http or https address");
  await app.click(ticket);
  await until("the browser", () => existsSync(opened) && readFileSync(opened, "utf8"));
  expect(readFileSync(opened, "utf8")).toBe(`${ticket}\n`);
  await app.screenshot("finding");
  await app.goto(`/drills/edit?path=${encodeURIComponent(join(shop.drills, "late.yaml"))}`);
  await app.click("Show in folder");
  await expect.poll(() => readFileSync(opened, "utf8")).toBe(`${ticket}\n${shop.drills}\n`);
  await until("the reminder", () => /member=Notify[^]*"Something is overdue"/.test(heard));
  await app.close();
});
