import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { BRIDGE, type Env, firstLine, later, ROOT, start } from "./processes";

let browser: Promise<Browser> | undefined;

function findChromium(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found =
    process.env.CHROMIUM ??
    names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error("Chromium is not on PATH. Install it, or set CHROMIUM to its path.");
  return found;
}

/** A page in Chromium that shares nothing with other pages. */
export async function openPage(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  if (!browser) {
    browser = chromium.launch({
      executablePath: findChromium(),
      args: ["--disable-gpu", "--disable-quic"],
    });
    later(async () => (await browser)?.close());
  }
  const context = await (
    await browser
  ).newContext({ viewport: { width: 1360, height: 800 }, reducedMotion: "reduce", ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export interface Bridge {
  url: string;
  /** Calls the engine directly, to set the scene. */
  call<Output = unknown>(name: string, input?: object | null): Promise<Output>;
  /** The app's page at a path such as `/drills`. */
  open(path?: string): Promise<Page>;
}

/** The real engine on a data folder, serving `ui/dist` to Chromium. */
export async function startBridge(home: string, env: Env = {}): Promise<Bridge> {
  const line = await firstLine(
    start(BRIDGE, [join(ROOT, "ui/dist")], { DRILLBOOK_HOME: home, ...env }),
  );
  const url = new URL(line).origin;
  return {
    url,
    open: (path = "/") => openPage(`${url}/#${path}`),
    async call<Output>(name: string, input: object | null = null) {
      const headers = { "content-type": "application/json" };
      const response = await fetch(`${url}/call/${name}`, {
        method: "POST",
        headers,
        body: JSON.stringify(input),
      });
      if (!response.ok) throw new Error(`${name}: ${await response.text()}`);
      return (await response.json()) as Output;
    },
  };
}
