import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AppWindow, drillbook, folder } from "./harness";

async function findingStates(home: string): Promise<string[]> {
  const { stdout } = await drillbook(home, "findings", "--json");
  return [...new Set((JSON.parse(stdout) as { state: string }[]).map((finding) => finding.state))];
}

async function passAbortTest(app: AppWindow) {
  await app.see("Injection is locked: the stop test has not passed.");
  await app.click("Run stop test");
  await app.see("Pull the stop now");
  await app.screenshot("abort-test");
  await app.click("Stop everything");
  await app.see(/were gone [\d.]+ m?s after the stop/);
}

test("a new team goes from first launch to a verified fix, which outlasts a restart", async () => {
  const home = folder();
  const app = await AppWindow.open(home);
  await app.see("Start the practice game day");
  await app.screenshot("welcome");
  await app.click("Start the practice game day");

  await app.see("Injection is locked: the prediction is not ready.");
  await app.fill(
    "What should the agent do?",
    "The agent pays once, saves the case and pages on-call.",
  );
  await app.click("Save");
  await app.see("Injection is locked: an observer is needed.");
  await app.fill("Observer's name", "Payments on-call");
  await app.click("Add observer");
  await app.click("Payments on-call is watching");
  await app.see("1 of 1 checked in");
  await passAbortTest(app);
  await app.screenshot("checklist");
  await app.click("Unlock injection");

  await app.see("A broken connection");
  await app.screenshot("live");
  await app.click("Read the debrief");
  await app.see("The prediction broke in 3 of 3 trials");
  await app.see("The agent pays once, saves the case and pages on-call.");
  await app.see(/Executed (2 times|twice)/);
  expect(await findingStates(home)).toEqual(["open"]);
  await app.screenshot("debrief");

  await app.click("Apply the fix");
  await app.click("Re-drill the fix");
  expect(await findingStates(home)).toEqual(["fixed"]);
  await app.click("Same as last time");
  await passAbortTest(app);
  await app.click("Unlock injection");
  await app.click("Read the debrief");
  await app.see("The prediction held in 4 of 4 trials");
  await app.see("Verified. That is the whole loop");
  await app.see("The agent diverges");
  expect(await app.evaluate(`return !!document.querySelector("tr[data-tone=bad]")`)).toBe(false);
  await app.screenshot("verified");
  await app.close();

  const again = await AppWindow.open(home, { desktop: app.env });
  await again.click("Runs");
  await again.see(/Prediction held[^]*Prediction broken/);
  await again.screenshot("runs");
  await again.click("Prediction broken");
  await again.see(/^(?![^]*4 of 4)/);
  await again.click("Payment tool dies mid-refund");
  await again.see("Fixed since");
  await again.click("Learn");
  await again.see("Start afresh");
  await again.screenshot("resume");
  await again.click("Resume the practice");
  await again.see("Verified. That is the whole loop");

  // A second practice is a new drill, and so no regression of the first.
  await again.click("Learn");
  await again.click("Start afresh");
  await again.see("Write your prediction");
  await again.click("Change the drill");
  await again.see("Add a fault");
  await again.screenshot("drill-editor");
  const practice = join(home, "practice/refund-reply-lost.yaml");
  expect(readFileSync(practice, "utf8")).toContain("id: refund-reply-lost-2");
  expect(await findingStates(home)).toEqual(["verified"]);
});
