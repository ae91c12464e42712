// The page's line to the observer server. These files are served as they are, with no build, so
// that the command line needs no npm; their types are in comments.

/** @import { ObserverView } from "../src/generated/api" */

// In the fragment, so that the token is in no request line, log or referrer.
const token = location.hash.slice(1);
/** The server answers within a second, even when nothing has changed. */
const PATIENCE_MS = 3000;
const RETRY_MS = 500;

export class Refused extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} init */
async function request(path, init) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(`/api/${path}`, { ...init, headers });
  if (!response.ok) throw new Refused(response.status, await response.text());
  return response.json();
}

/** @param {string} path @param {object} [body] */
export function send(path, body = {}) {
  const signal = AbortSignal.timeout(10 * PATIENCE_MS);
  return request(path, { method: "POST", body: JSON.stringify(body), signal });
}

/**
 * Follows the day until the link ends. The server paces this loop: a browser slows the timers of a
 * tab in the background, and an observer who is reading a dashboard must not count as lost.
 * @param {{ view(view: ObserverView): void, lost(): void, ended(why: string): void }} on
 */
export async function follow(on) {
  for (;;) {
    try {
      on.view(await request("view", { signal: AbortSignal.timeout(PATIENCE_MS) }));
    } catch (error) {
      if (error instanceof Refused && error.status === 401) return on.ended(error.message);
      on.lost();
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}
