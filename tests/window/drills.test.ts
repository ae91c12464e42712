import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import {
  audit,
  type Bridge,
  drillbook,
  folder,
  passAbortTest,
  press,
  see,
  type Shop,
  startBridge,
  startShop,
  submit,
  until,
} from "./harness";

let home: string;
let bridge: Bridge;
let shop: Shop;

beforeAll(async () => {
  home = folder();
  [bridge, shop] = [await startBridge(home), await startShop()];
  await bridge.call("open_folder", { path: shop.drills });
});

const checklist = (path: string) => bridge.open(`/checklist?path=${encodeURIComponent(path)}`);

test("a drill is changed, copied and archived with no text editor", async () => {
  const path = shop.drill("edited");
  appendFileSync(path, "# Ours.\n");
  const page = await bridge.open("/drills");
  await press(page, "Edit: The edited drill");
  await press(page, "Add a fault");
  const fault = page.getByRole("group", { name: "Fault 2" });
  await fault.getByLabel("Target").selectOption("shop.stock");
  await fault.getByLabel("What goes wrong").selectOption("delay");
  await see(page, "This kind of fault needs it.");
  await fault.getByText("More ways").click();
  await fault.getByLabel("Only with these arguments").fill("header:X-Tenant != test");
  await page.getByLabel("How often").fill("sometimes");
  await page.getByLabel("The agent's variables").press("Control+End");
  await page.keyboard.type(`\nexport SMTP_PW="quince-4471"`);
  await see(page, "These values are kept secret");
  await audit(page, "drill-editor");
  await fault.getByLabel("Late by").fill("2s");
  await page.getByLabel("How often").fill("weekly");
  await page.getByLabel("The task", { exact: true }).fill("Order paper.");
  await page.getByLabel("Time limit").fill("90");
  await see(page, /has no unit/);
  await page.getByLabel("Time limit").fill("90s");
  await page.getByLabel("Fence it").check();
  await press(page, "Runs");
  await page.goBack();
  await press(page, /^Save$/);
  await see(page, "Remembered until Drillbook closes");
  const saved = readFileSync(path, "utf8");
  for (const words of ["# Ours.", "cadence: weekly", "by: 2s", "$not: test", "${env.SMTP_PW}"]) {
    expect(saved).toContain(words);
  }
  for (const words of [/Order paper/, /90s/, /fence"?: ?true/]) expect(saved).toMatch(words);
  expect(saved).not.toContain("quince");

  await page.getByLabel("Owner").fill("mine");
  appendFileSync(path, "# Theirs.\n");
  await press(page, "Load it as it is now");
  await page.getByRole("button", { name: "Make a copy" }).dblclick();
  await see(page, "(copy 2)");
  expect(readdirSync(shop.drills).sort()).toEqual(["edited-copy-2.yaml", "edited.yaml"]);
  await press(page, "Archive…");
  await page.getByLabel("Reason").fill("Only a try");
  await submit(page, "Archive");
  await see(page, "1 archived drill");
  await audit(page, "drills-archived");
  await page.close();

  const restarted = await startBridge(home);
  const again = await restarted.open(`/checklist?path=${encodeURIComponent(path)}`);
  await see(again, "This drill needs SMTP_PW");
  await press(again, "Give the values…");
  await again.getByLabel("SMTP_PW").fill("quince-4471");
  await audit(again, "secrets", []);
  await press(again, "Use these");
  await see(again, "an observer is needed");
  await again.close();
});

test("a checklist outlasts leaving it, follows its file, and warns of another run", async () => {
  const path = shop.drill("kept");
  const text = readFileSync(path, "utf8");
  const page = await checklist(path);
  await page.getByLabel("Observer's name").fill("On-call");
  await press(page, "Add observer");
  await passAbortTest(page);
  await see(page, "All four steps have passed");
  await press(page, "Runs");
  await page.goBack();
  await page.reload();
  await see(page, "All four steps have passed");

  rmSync(path);
  await see(page, "does not exist");
  expect(await page.getByRole("button", { name: "Unlock injection" }).count()).toBe(0);
  writeFileSync(path, text);
  await see(page, "All four steps have passed");
  expect(await page.getByRole("alert").count()).toBe(0);

  const ran = drillbook(home, "run", shop.drill("other", { waits: true }), "--observer", "CI");
  await until("the agent to wait", () => shop.waiting() === 1);
  await see(page, "The other drill");
  await press(page, "Test again");
  await see(page, "“The other drill” is running now");
  await audit(page, "abort-test-warning", []);
  await submit(page, "Wait");
  expect(shop.waiting()).toBe(1);
  await press(page, "Stop everything");
  await ran;

  await press(page, "Prove shop…");
  await page.getByLabel("Or a command to run").fill("echo staging");
  await submit(page, "Save and check");
  await see(page, "1 thing was proven");
  await audit(page, "staging-proven");
  await page.close();
});

test("runs are searched, and Back keeps the search", async () => {
  await drillbook(home, "run", shop.drill("found", { keys: { trials: 1 } }), "--observer", "CI");
  await drillbook(home, "baseline", shop.drill("beside"));
  const page = await bridge.open("/runs");
  await see(page, "The beside drill");
  await page.getByLabel("Search runs").pressSequentially("found order");
  await page.getByLabel("Agent", { exact: true }).selectOption("order-agent");
  await page.getByLabel("From", { exact: true }).fill("2020-01-01");
  await expect.poll(() => page.locator("tbody tr").count()).toBe(1);
  await audit(page, "runs-searched");
  await page.getByRole("link", { name: "The found drill" }).click();
  await see(page, /The prediction broke/);
  await page.goBack();
  expect(await page.getByLabel("Search runs").inputValue()).toBe("found order");
  await page.close();
});

test("the connect form outlasts a failed baseline, which leaves no file", async () => {
  const team = folder();
  const page = await bridge.open("/connect");
  await page.getByLabel("Its folder").fill(team);
  const command = page.getByLabel("The command that starts its task");
  await command.fill("false");
  await page.getByLabel("Other variables").fill("export CALLS='1'\nMODE=careful");
  await page.getByLabel("MODE").check();
  await press(page, "Add a dependency");
  await page.getByLabel("Name", { exact: true }).fill("shop");
  await page.getByLabel("Kind").selectOption("http");
  await page.getByLabel("The variable that the agent reads").fill("SHOP_URL");
  await page.getByLabel("Its real address").fill(shop.url);
  await audit(page, "connect-variables", []);
  await press(page, "Run a baseline");
  await see(page, "The baseline did not work");
  await expect.poll(() => readdirSync(team)).toEqual([]);
  await press(page, "See each call");
  await page.goBack();
  await press(page, "Change the description");
  expect(await command.inputValue()).toBe("false");

  await command.fill(`${process.execPath} ${join(import.meta.dirname, "subjects/agent.mjs")}`);
  await press(page, "Run a baseline");
  await press(page, /^Pick:/);
  await press(page, "Write the drill");
  await see(page, "Your drill is ready");
  await page.reload();
  await see(page, "MODE: careful");
  await audit(page, "connect-ready", []);
  await press(page, /^Drills$/);
  await see(page, /in 2 folders/);
  await page.close();
});
