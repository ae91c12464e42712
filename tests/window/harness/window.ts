import type { ChildProcess } from "node:child_process";
import { writeFileSync } from "node:fs";
import { privateDesktop } from "./desktop";
import { DESKTOP, end, type Env, freePort, run, start, until } from "./processes";
import { screenshotPath } from "./screenshots";

type Element = Record<string, string>;

// This runs in the page. A control is named by its text or label; an open dialog hides the rest.
const FIND = `
  const [selector, name, group] = arguments;
  const named = (control) => [control.getAttribute("aria-label"), control.innerText, control.labels?.[0]?.innerText]
    .some((text) => text?.trim() === name);
  const usable = (control) => control.getClientRects().length && !control.disabled && !control.hasAttribute("aria-disabled");
  const scope = group
    ? document.querySelector(\`[role=group][aria-label="\${group}"]\`)
    : (document.querySelector("dialog[open]") ?? document);
  if (!scope) return null;
  const found = [...scope.querySelectorAll(selector)].find((control) => named(control) && usable(control));
  if (!found) return null;
  found.scrollIntoView({ block: "center" });
  found.focus();`;

const SELECT = `${FIND} found.select(); return found;`;

const CHOOSE = `${FIND}
  found.value = arguments[3];
  return found.dispatchEvent(new Event("change", { bubbles: true }));`;

// One step, since WebDriver's own click misses when the page shifts between aiming and pressing.
const CLICK = `${FIND}
  const { x, y, width, height } = found.getClientRects()[0];
  const uncovered = found.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  if (uncovered) found.click();
  return uncovered;`;

interface Opening {
  /** From `privateDesktop`, to open a second window on it. */
  desktop?: Env;
  args?: string[];
  env?: Env;
  program?: string;
}

/** The real desktop app, driven through WebKit's WebDriver. Each method waits until it can act. */
export class AppWindow {
  private constructor(
    private readonly driver: ChildProcess,
    private readonly session: string,
    readonly env: Env,
  ) {}

  static async open(home: string, opening: Opening = {}): Promise<AppWindow> {
    const env = {
      ...(opening.desktop ?? (await privateDesktop())),
      ...opening.env,
      DRILLBOOK_HOME: home,
    };
    const port = await freePort();
    const driver = start("WebKitWebDriver", [`--port=${port}`], {
      ...env,
      TAURI_WEBVIEW_AUTOMATION: "true",
      // As the app runs with no GPU, except that screenshots need the renderer.
      WEBKIT_DISABLE_DMABUF_RENDERER: process.env.SCREENSHOTS ? "0" : "1",
    });
    const base = `http://127.0.0.1:${port}`;
    await until("WebKitWebDriver to listen", () => request("GET", `${base}/status`));
    const browser = { binary: opening.program ?? DESKTOP, args: opening.args ?? [] };
    // Otherwise the driver can wait for ever for a load that the app's own redirect has replaced.
    const capabilities = {
      alwaysMatch: { pageLoadStrategy: "none", "webkitgtk:browserOptions": browser },
    };
    const { sessionId } = await request<{ sessionId: string }>("POST", `${base}/session`, {
      capabilities,
    });
    const app = new AppWindow(driver, `${base}/session/${sessionId}`, env);
    await app.attempt("the first screen", () =>
      app.evaluate(`return !!document.querySelector("h1")`),
    );
    return app;
  }

  /** Runs a function's body in the page, and awaits what it returns. */
  evaluate<T>(script: string, ...args: unknown[]): Promise<T> {
    return request("POST", `${this.session}/execute/sync`, { script, args });
  }

  text(): Promise<string> {
    return this.evaluate("return document.body.innerText");
  }

  async see(words: string | RegExp) {
    await this.attempt(`the words ${words}`, async () => {
      const text = await this.text();
      return typeof words === "string" ? text.includes(words) : words.test(text);
    });
  }

  /** Clicks the button, link, checkbox or radio button with exactly this name. */
  click(name: string) {
    const controls = "button, a, summary, input[type=checkbox], input[type=radio]";
    return this.attempt(`a usable "${name}"`, () => this.evaluate(CLICK, controls, name));
  }

  /** Types over the text in the field with this label, in the group of this name if one is given. */
  fill(label: string, text: string, group = "") {
    return this.attempt(`a usable "${label}"`, async () => {
      const field = await this.evaluate<Element | null>(SELECT, "input, textarea", label, group);
      if (!field) return false;
      await request("POST", `${this.session}/element/${Object.values(field)[0]}/value`, { text });
      return true;
    });
  }

  choose(label: string, value: string, group = "") {
    return this.attempt(`a usable "${label}"`, () =>
      this.evaluate(CHOOSE, "select", label, group, value),
    );
  }

  async goto(path: string) {
    await this.evaluate("location.hash = arguments[0]", path);
  }

  async reload() {
    await this.evaluate("window.stale = true; setTimeout(() => location.reload())");
    await until("a fresh page", () => this.evaluate("return !window.stale"));
  }

  /** Sends input to the display rather than the page, for shortcuts, menus and native dialogs. */
  async xdotool(...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await run("xdotool", args, this.env);
    if (code !== 0) throw new Error(`xdotool ${args.join(" ")}: ${stderr}`);
    return stdout.trim();
  }

  /** Saves a picture of the page, if `SCREENSHOTS` names a folder. */
  async screenshot(name: string) {
    const path = screenshotPath(`window-${name}`);
    if (path) writeFileSync(path, await this.picture(), "base64");
  }

  /** A PNG of the page, in Base64. It needs `SCREENSHOTS`, which keeps the renderer on. */
  async picture(): Promise<string> {
    await this.evaluate(
      "return new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
    );
    return request<string>("GET", `${this.session}/screenshot`);
  }

  /** Suspends the process that runs the page. */
  async freeze() {
    const { stdout } = await run("pgrep", ["--pgroup", String(this.driver.pid), "WebKitWebProces"]);
    const pid = Number(stdout);
    if (!pid) throw new Error(`The app has no one page process: ${stdout}`);
    process.kill(pid, "SIGSTOP");
  }

  /** Waits for the app to end by itself. */
  async ended() {
    const app = ["--parent", String(this.driver.pid), "--runstates", "DRS"];
    await until("the app to end", async () => (await run("pgrep", app)).code === 1);
  }

  /** Kills the app, as a crash would. */
  close() {
    return end(this.driver);
  }

  private async attempt(what: string, attempt: () => Promise<unknown>) {
    try {
      await until(what, attempt);
    } catch (cause) {
      const shown = await this.text().catch(String);
      throw new Error(`Gave up waiting for ${what}. The window shows:\n${shown}`, { cause });
    }
  }
}

async function request<T>(method: string, url: string, body?: object): Promise<T> {
  const response = await fetch(url, {
    method,
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(30_000),
  });
  const { value } = (await response.json()) as { value: T };
  if (!response.ok) throw new Error(`WebDriver: ${JSON.stringify(value)}`);
  return value;
}
