import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

export type Env = Record<string, string | undefined>;

export const ROOT = resolve(import.meta.dirname, "../../..");
const BUILT = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug");
export const CLI = process.env.DRILLBOOK ?? join(BUILT, "drillbook");
export const DESKTOP = process.env.DRILLBOOK_DESKTOP ?? join(BUILT, "drillbook-desktop");
export const BRIDGE = process.env.DRILLBOOK_BRIDGE ?? join(BUILT, "examples/bridge");

type Cleanup = () => unknown;
const cleanups: Cleanup[] = [];

export function later(cleanup: Cleanup) {
  cleanups.push(cleanup);
}

/** Ends all that the harness started, newest first. It runs after each test file. */
export async function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** An empty folder, such as a data folder, that lasts for the test file. */
export function folder(): string {
  const path = mkdtempSync(join(tmpdir(), "drillbook-"));
  later(() => rmSync(path, { recursive: true, force: true, maxRetries: 5 }));
  return path;
}

export function start(program: string, args: string[], env: Env = {}): ChildProcess {
  const child = spawn(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", process.env.VERBOSE ? "inherit" : "ignore"],
    detached: true,
  });
  later(() => end(child));
  return child;
}

export function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

/** Ends a process that `start` began, with its group. */
export async function end(child: ChildProcess, signal: NodeJS.Signals = "SIGKILL") {
  if (child.pid === undefined || !isRunning(child)) return;
  process.kill(-child.pid, signal);
  await once(child, "exit");
}

export function firstLine(child: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    if (child.stdout) createInterface(child.stdout).once("line", resolve);
    child.once("error", reject);
    child.once("exit", (code) => reject(new Error(`${child.spawnfile} exited with ${code}`)));
  });
}

export interface Ran {
  code: number | string | null;
  stdout: string;
  stderr: string;
}

export function run(program: string, args: string[], env: Env = {}): Promise<Ran> {
  const options = { env: { ...process.env, ...env }, maxBuffer: 1 << 28, timeout: 280_000 };
  return new Promise((resolve) => {
    execFile(program, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? null) : 0, stdout, stderr }),
    );
  });
}

/** Runs the command line on a data folder. */
export function drillbook(home: string, ...args: string[]): Promise<Ran> {
  return run(CLI, args, { DRILLBOOK_HOME: home });
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Tries until `attempt` gives something truthy. The deadline is only for a test that has failed. */
export async function until<T>(
  what: string,
  attempt: () => T | Promise<T>,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + 60_000;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const result = await attempt();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}
