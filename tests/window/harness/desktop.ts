import { join } from "node:path";
import { type Env, firstLine, folder, run, start, until } from "./processes";

/**
 * A display and a session bus of the test's own, so that it never touches the user's desktop.
 * A `managed` one has a window manager, which keyboard focus and closing a window need.
 * With `frames`, the display keeps its pixels in a file in that folder.
 */
export async function privateDesktop({ managed = false, frames = "" } = {}): Promise<Env> {
  const user = folder();
  const screen = ["-screen", "0", "1920x1200x24", ...(frames ? ["-fbdir", frames] : [])];
  const display = await firstLine(
    start("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-noreset", ...screen]),
  );
  const config = `--config-file=${join(import.meta.dirname, "bus.conf")}`;
  const address = `--address=unix:path=${join(user, "bus")}`;
  const bus = await firstLine(
    start("dbus-daemon", [config, address, "--nofork", "--print-address"]),
  );
  const env = {
    DISPLAY: `:${display}`,
    DBUS_SESSION_BUS_ADDRESS: bus,
    WAYLAND_DISPLAY: undefined,
    // As from a terminal, so that the app leaves the user's own shell alone.
    TERM: "xterm",
    NO_AT_BRIDGE: "1",
    XDG_RUNTIME_DIR: user,
    XDG_CACHE_HOME: join(user, "cache"),
    XDG_CONFIG_HOME: join(user, "config"),
    XDG_DATA_HOME: join(user, "data"),
  };
  if (managed) {
    start("openbox", [], env);
    await until(
      "the window manager",
      async () => (await run("xdotool", ["get_num_desktops"], env)).code === 0,
    );
  }
  return env;
}
