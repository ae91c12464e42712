// What the debrief says of a run that a build made.
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { audit, drillbook, folder, run, see, startBridge, startShop } from "./harness";

test("the debrief names the commit, and the run whose baseline it shares", async () => {
  const [home, shop] = [folder(), await startShop()];
  shop.drill("first", { keys: { trials: 1 } });
  const drills = dirname(shop.drill("second", { keys: { trials: 1 } }));
  const settings = ["user.name=ci", "user.email=ci@example.test", "commit.gpgsign=false"];
  const git = (...args: string[]) =>
    run("git", ["-C", drills, ...settings.flatMap((setting) => ["-c", setting]), ...args]);
  await git("init");
  await git("commit", "--allow-empty", "--message", "First");
  const commit = (await git("rev-parse", "--short=12", "HEAD")).stdout.trim();
  expect(commit).toHaveLength(12);

  const ran = await drillbook(home, "run", drills, "--observer", "ci", "--json");
  const { runs } = JSON.parse(ran.stdout) as { runs: [{ run: string }, { run: string }] };
  const page = await (await startBridge(home)).open(`/runs/${runs[1].run}`);
  await see(page, commit);
  await see(page, `Shared from run ${runs[0].run}`);
  await audit(page, "debrief-of-a-build");
});
