import axe from "axe-core";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { screenshotPath } from "./screenshots";

const WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
const SMALLEST = { width: 1024, height: 640 };
const LARGEST = { width: 3840, height: 2160 };

/**
 * Holds what is on screen to WCAG AA in light and dark, and to no sideways scrolling at each
 * size. With `SCREENSHOTS` set, it also saves a picture of each.
 */
export async function audit(page: Page, name: string, sizes = [SMALLEST, LARGEST]) {
  await page.locator("[data-loading]").first().waitFor({ state: "detached" });
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    await save(page, `${name}-${colorScheme}`);
    // Only colours differ between the two, so one pass of the other rules is enough.
    const runOnly = colorScheme === "light" ? WCAG_AA : ["color-contrast", "link-in-text-block"];
    expect.soft(await violations(page, runOnly), `${name}, ${colorScheme}`).toEqual([]);
  }
  const usual = page.viewportSize();
  for (const size of sizes) {
    await page.setViewportSize(size);
    if (size !== LARGEST) await save(page, `${name}-${size.width}`);
    await expect
      .poll(() => page.evaluate(overflow), { message: `${name} at ${size.width}`, timeout: 20_000 })
      .toBe(0);
  }
  if (usual) await page.setViewportSize(usual);
}

function violations(page: Page, runOnly: string[]): Promise<string[]> {
  return page.evaluate(async (runOnly) => {
    const inPage = (window as unknown as { axe: typeof axe }).axe;
    const { violations } = await inPage.run({ runOnly, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
  }, runOnly);
}

function overflow(): number {
  const boxes = [...document.querySelectorAll("html, main, dialog[open]")];
  return Math.max(...boxes.map((box) => box.scrollWidth - box.clientWidth));
}

async function save(page: Page, name: string) {
  const path = screenshotPath(name);
  if (path) await page.screenshot({ path });
}
