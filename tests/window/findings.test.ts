import { expect, test } from "vitest";
import {
  audit,
  drillbook,
  folder,
  openPage,
  passAbortTest,
  press,
  see,
  startBridge,
  startShop,
  submit,
} from "./harness";

const inDays = (days: number) =>
  new Date(Date.now() + days * 86_400_000).toISOString().slice(0, 10);

async function brokenRun() {
  const [home, shop] = [folder(), await startShop()];
  const path = shop.drill("orders", { keys: { trials: 1 } });
  const ran = await drillbook(home, "run", path, "--present", "On-call", "--json");
  expect(ran.code, ran.stderr).toBe(1);
  const { run } = JSON.parse(ran.stdout) as { run: string };
  return { path, run, bridge: await startBridge(home) };
}

test("a finding is commented on, accepted, reopened and retired, and never reads as fixed", async () => {
  const { bridge } = await brokenRun();
  const page = await bridge.open("/findings");
  await press(page, /at most once/);
  await page.getByLabel("Comment", { exact: true }).fill("Seen in <i>production</i> too");
  await page.getByLabel("Commenter").fill("Team lead");
  await press(page, "Add comment");
  await page.getByRole("blockquote").getByText("Seen in <i>production</i> too").waitFor();

  await press(page, "Accept the risk…");
  await page.getByLabel("Reason").fill("The warehouse drops repeats");
  await page.getByLabel("Last day").fill(inDays(-2));
  await page.getByRole("dialog").getByRole("button", { name: "Accept the risk" }).click();
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await audit(page, "finding-accept-refused", []);
  await page.getByLabel("Last day").fill(inDays(30));
  await submit(page, "Accept the risk");
  await see(page, "Accepted until");
  await audit(page, "finding-accepted");

  await press(page, /^Reopen$/);
  await page.getByLabel("Reason").fill("It does not");
  await submit(page, "Reopen the finding");
  await press(page, "Retire the prediction…");
  await page.getByLabel("Reason").fill("Two orders are allowed");
  await submit(page, "Retire the prediction");
  await see(page, /^Retired$/);
  await audit(page, "finding-retired");

  await press(page, "All findings");
  await see(page, "Accepted or retired (1)");
  await see(page, "Verified (0)");
  await page.close();
});

test("an observer verifies a finding from a note on their own page", async () => {
  const { path, run, bridge } = await brokenRun();
  const note = { by: "On-call", text: "No alert fired", pass: null, at_ms: null, call: null };
  await bridge.call("add_note", { run, note });
  const { id } = await bridge.call<{ id: string }>("raise_finding", { run, note: note.text });
  await bridge.call("record_fix", { finding: id, note: "An alert was added" });
  const plan = {
    title: "Alerts",
    starts: "2099-01-12T14:00:00",
    zone: "UTC",
    minutes: 30,
    agenda: [{ path, finding: id }],
    facilitator: "Lead",
    stop_holder: "Lead",
    observers: [{ name: "On-call" }],
  };
  const day = await bridge.call<string>("plan_game_day", { day: null, plan });
  const page = await bridge.open(`/game-days/${day}`);
  await press(page, "Begin the game day");
  await bridge.call("serve_observers", { day });
  await press(page, "Link for On-call");
  const link = await page.locator("dialog code").first().innerText();
  await page.keyboard.press("Escape");
  const phone = await openPage(link, { viewport: { width: 390, height: 780 } });
  await press(phone, "Check in");
  await press(page, "The room is briefed");
  await passAbortTest(page);
  await page.getByRole("button", { name: "Unlock injection", disabled: false }).click();

  await see(phone, "“No alert fired”. Did that happen this time?");
  await audit(phone, "observer-recheck", [{ width: 320, height: 640 }]);
  await page.goto(`${bridge.url}/#/findings/${id}`);
  await see(page, "Did it happen in the re-drill?");
  await audit(page, "finding-question");
  await press(phone, "It is gone");
  await phone.getByText("Did that happen this time?").waitFor({ state: "detached" });
  const { finding } = await bridge.call<{ finding: { state: string } }>("get_finding", {
    finding: id,
  });
  expect(finding.state).toBe("verified");
  await Promise.all([page.close(), phone.close()]);
});
