import { mkdirSync } from "node:fs";
import { join } from "node:path";

/** Where to save a picture, or nothing unless `SCREENSHOTS` names a folder. */
export function screenshotPath(name: string): string | undefined {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return undefined;
  mkdirSync(folder, { recursive: true });
  return join(folder, `${name}.png`);
}
