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
  await press(page, /^Order executed twice after its reply was lost/);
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

test("one fault is one problem, found again by its filters, and fixed under an approved expectation", async () => {
  const [home, shop] = [folder(), await startShop()];
  const write = (most: number) => {
    const expected = [
      { executed: { tool: "shop.order", at_most: most } },
      { retries: { tool: "shop.order", at_most: most - 1 } },
    ];
    const hypothesis = { statement: "It orders once.", expect: expected };
    return shop.drill("orders", { keys: { trials: 1, hypothesis } });
  };
  expect((await drillbook(home, "run", write(1), "--present", "On-call")).code).toBe(1);
  const bridge = await startBridge(home);
  const page = await bridge.open("/findings");
  await see(page, "Order retried too often");
  expect(await page.locator("tbody tr").count()).toBe(1);
  await page.getByLabel("Found until").fill("2020-01-01");
  await see(page, "No finding fits");
  await page.getByLabel("Found until").fill("");
  await page.getByLabel("Agent").selectOption("order-agent");
  await page.getByLabel("Search").pressSequentially("lost order");
  await expect.poll(() => page.url()).toContain("search=lost+order");
  await audit(page, "findings-problem");
  await press(page, /^Order executed twice/);
  await see(page, "From the same fault");
  await page.goBack();
  expect(await page.getByLabel("Search").inputValue()).toBe("lost order");
  expect(await page.getByLabel("Agent").inputValue()).toBe("order-agent");

  await press(page, /^Order executed twice/);
  await press(page, /^Edit$/);
  await page.getByRole("dialog").getByLabel("Owner", { exact: true }).fill("Warehouse");
  await page.getByLabel("Due").fill("0027-02-01");
  await page.getByRole("dialog").getByRole("button", { name: "Save" }).click();
  await see(page, "is in the year 27");
  await page.getByLabel("Due").fill(inDays(9));
  await submit(page, "Save");
  await press(page, "Record a fix");
  await page.getByRole("checkbox", { checked: true }).waitFor();
  await page.getByLabel("What was changed").fill("The warehouse drops a repeat");
  await submit(page, "Record the fix");

  expect((await drillbook(home, "run", write(2), "--present", "On-call")).code).toBe(0);
  await see(page, "Now expected: shop.order is executed at most twice");
  await audit(page, "finding-changed-expectation");
  await press(page, "Approve the change");
  await page.getByRole("dialog").getByLabel("Your name").fill("Team lead");
  await page.getByLabel("Reason").fill("A repeat does no harm");
  await submit(page, "Approve the change");
  const counted = { owner: "Warehouse", state: "fixed", progress: { clean: 1 } };
  expect(await bridge.call("list_findings", {})).toMatchObject({ findings: [counted, counted] });
  await page.close();
});

test("an incident is corrected and drafted, and leads to the drill that fails", async () => {
  const { bridge } = await brokenRun();
  const occurred = "2020-01-01T00:00:00Z";
  await bridge.call("log_incident", { title: "Twice", target: "shop", fault: "drop", occurred });
  await bridge.call("log_incident", { title: "No stock", target: "shop.stok", fault: "set-field" });
  const page = await bridge.open("/incidents");
  await page.getByRole("link", { name: /^Order executed twice/ }).waitFor();
  const draft = async () => {
    await page.getByLabel("The field that was wrong").fill("$.ok");
    await page.getByLabel("What came back").fill("false");
    await press(page, "Draft the drill");
  };
  await draft();
  await see(page, "No drill can be drafted");
  await audit(page, "incident-refused");
  await press(page, "Edit…");
  await page.getByLabel("Dependency").fill("shop.stock");
  await submit(page, "Save");
  await see(page, "set-field on shop.stock");
  await draft();
  await see(page, "shop.stock returns $.ok as false");
  await audit(page, "incident-drafted");
  await page.close();
});
