import { type Env, run, start, until } from "./processes";

const WATCHER = "org.kde.StatusNotifierWatcher";
const ICONS = "/org/ayatana/NotificationItem";

/** Stands in for a desktop's tray, which shows an app's menu and clicks it over the session bus. */
export async function startTray(desktop: Env) {
  const send = async (to: string, path: string, method: string, ...args: string[]) =>
    (
      await run(
        "dbus-send",
        ["--print-reply", "--reply-timeout=5000", `--dest=${to}`, path, method, ...args],
        desktop,
      )
    ).stdout;
  const names = () => send("org.freedesktop.DBus", "/", "org.freedesktop.DBus.ListNames");
  start("dbus-test-tool", ["echo", `--name=${WATCHER}`], desktop);
  await until("the tray", async () => (await names()).includes(WATCHER));

  async function click(label: string): Promise<boolean> {
    for (const [app] of (await names()).matchAll(/:\d+\.\d+/g)) {
      const icon = /<node name="(\w+)"/.exec(
        await send(app, ICONS, "org.freedesktop.DBus.Introspectable.Introspect"),
      )?.[1];
      if (!icon) continue;
      const menu = (method: string, ...args: string[]) =>
        send(app, `${ICONS}/${icon}/Menu`, `com.canonical.dbusmenu.${method}`, ...args);
      const items = (await menu("GetLayout", "int32:0", "int32:1", "array:string:label")).split(
        "struct {",
      );
      const item = /int32 (\d+)/.exec(
        items.find((entry) => entry.includes(`"${label}"`)) ?? "",
      )?.[1];
      if (item)
        return Boolean(
          await menu("Event", `int32:${item}`, "string:clicked", "variant:int32:0", "uint32:0"),
        );
    }
    return false;
  }
  return { click: (label: string) => until(`"${label}" in the tray`, () => click(label)) };
}
