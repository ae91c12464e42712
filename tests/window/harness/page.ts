import type { Page } from "playwright-core";

export const see = (page: Page, words: string | RegExp) => page.getByText(words).first().waitFor();

/** Clicks the first button or link whose name has these words. */
export const press = (page: Page, name: string | RegExp) =>
  page.getByRole("button", { name }).or(page.getByRole("link", { name })).first().click();

/** Presses the open dialog's button, and waits for the dialog to go. */
export async function submit(page: Page, name: string) {
  await page.getByRole("dialog").getByRole("button", { name, exact: true }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

/** Runs the stop test of the checklist on screen, and pulls the stop by hand. */
export async function passAbortTest(page: Page) {
  await page.getByRole("button", { name: "Run stop test", disabled: false }).click();
  await see(page, "Pull the stop now");
  await press(page, "Stop everything");
}
