import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { AppWindow, audit, drillbook, folder, openPage, startBridge, until } from "./harness";

const home = folder();
const files = folder();

beforeAll(async () => {
  await drillbook(home, "practice");
});

/** In a browser, a file dialog is a prompt. */
async function pick(page: Page, button: string, path: string) {
  page.once("dialog", (prompt) => void prompt.accept(path));
  await page.getByRole("button", { name: button }).click();
}

test("the preview is what gets published, and the site is accessible", async () => {
  const bridge = await startBridge(home);
  const page = await bridge.open("/share");
  const preview = page.frameLocator("iframe");
  await preview.getByRole("heading", { name: "Findings" }).waitFor();
  await audit(page, "share-publish");

  const names = await page.getByLabel("File").locator("option").allTextContents();
  const story = names.find((name) => name.startsWith("findings/")) ?? "";
  await page.getByLabel("File").selectOption(story);
  await preview.getByText("Fix recorded").waitFor();
  expect(await preview.locator("blockquote").count()).toBe(0);
  await page.getByLabel("Notes and comments").check();
  await preview.locator("blockquote").waitFor();
  const previewed = await preview.locator("main").textContent();

  const site = join(files, "site");
  const stale = bridge.call("publish_site", { folder: site, with: [], previewed: "earlier" });
  await expect(stale).rejects.toThrow("changed after the preview");
  await pick(page, "Choose a folder…", site);
  await page.getByRole("button", { name: "Publish" }).click();
  await page.getByText("Published", { exact: true }).waitFor();
  await audit(page, "share-published");

  const reader = await openPage(pathToFileURL(join(site, story)).href);
  const requests: string[] = [];
  reader.on("request", (request) => requests.push(request.url()));
  expect(await reader.locator("main").textContent()).toBe(previewed);
  await audit(reader, "site-finding");
  await reader.getByRole("link", { name: /^Seen in/ }).click();
  await reader.locator("summary").nth(1).click();
  await audit(reader, "site-run", [{ width: 390, height: 800 }]);
  await reader.getByRole("link", { name: "Overview" }).click();
  await audit(reader, "site-overview", [{ width: 390, height: 800 }]);
  expect(requests.filter((url) => !url.startsWith("file:"))).toEqual([]);
});

test("a teammate imports an export, trusts its key, and backs up", async () => {
  const ours = await (await startBridge(home)).open("/share?view=team");
  const exported = join(files, "record.jsonl");
  await pick(ours, "Export everything…", exported);
  await ours.getByText(`Wrote ${exported}`).waitFor();

  const theirHome = folder();
  const page = await (await startBridge(theirHome)).open("/share");
  await page.getByText("Nothing to publish yet").waitFor();
  await audit(page, "share-empty");
  await page.getByRole("radio", { name: "Team" }).click();
  await pick(page, "Import…", exported);
  await page.getByText("2 new runs").waitFor();
  await page.getByLabel("Server").fill(`postgres://team:hush-1@localhost/db?host=${files}`);
  await page.getByRole("button", { name: "Save and sync" }).click();
  await page.getByText("Nothing is lost").waitFor();
  expect(readFileSync(join(theirHome, "sharing.json"), "utf8")).not.toContain("hush-1");
  await audit(page, "share-team");

  await page.getByRole("button", { name: "Trust…" }).click();
  await page.getByLabel("Whose is it?").fill("Payments team");
  await audit(page, "share-trust");
  await page.getByRole("button", { name: "Trust the key" }).click();
  await page.getByRole("button", { name: "Stop trusting" }).waitFor();

  const backup = join(files, "copy.db");
  await page.getByRole("radio", { name: "Back up" }).click();
  await pick(page, "Back up…", backup);
  await page.getByText("Backed up").waitFor();
  expect(existsSync(backup)).toBe(true);
  await pick(page, "Restore…", backup);
  await page.getByRole("button", { name: "Replace the record" }).click();
  await page.getByText("Restored 2 runs").waitFor();
  await page.getByRole("button", { name: "This record" }).click();
  await page.getByText("Recomputed 2 of 2 verdicts").waitFor();
  await audit(page, "share-keep");
});

test("a finding is saved for a ticket, or drafted as a post", async () => {
  const { stdout } = await drillbook(home, "findings", "--json");
  const id = (JSON.parse(stdout) as { id: string }[])[0]?.id ?? "";
  const page = await (await startBridge(home)).open(`/findings/${id}`);
  await page.getByRole("button", { name: "Share" }).click();
  const ticket = join(files, "ticket.md");
  await pick(page, "Save…", ticket);
  await page.getByText(`Wrote ${ticket}`).waitFor();
  expect(readFileSync(ticket, "utf8")).toContain(`Finding ${id}`);
  await audit(page, "share-dialog");

  await page.getByRole("radio", { name: "Post" }).click();
  await page.getByLabel("MCP server").fill("https://tracker.invalid/mcp");
  await page.getByLabel("Tool", { exact: true }).fill("create_issue");
  await page.getByRole("button", { name: "Save and preview" }).click();
  await page.getByText(`title: Finding ${id}`).waitFor();
  await audit(page, "share-post");
});

test("the real window shows the preview with its style", async () => {
  const app = await AppWindow.open(home);
  await app.see("Resume the practice");
  await app.click("Share");
  await app.see("What becomes public");
  await until("the page's own style", () =>
    app.evaluate(`
      const page = document.querySelector("iframe")?.contentDocument;
      const figures = page?.querySelector(".figures");
      return figures && page.defaultView.getComputedStyle(figures).display === "grid" || null`),
  );
  await app.screenshot("share");
});
