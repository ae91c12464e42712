import { X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BRIDGE, firstLine, folder, ROOT, run, start } from "./harness/processes";
import { startShop } from "./harness";

// Both ends are in network namespaces that the test makes, joined to each other and nothing else.
const [FACILITATOR, OBSERVER] = ["192.0.2.1", "192.0.2.2"];
const CABLE = "link add name near type veth peer name far".split(" ");

const inside = (pid: number | undefined) => [
  `--target=${pid}`,
  "-U",
  "-n",
  "--preserve-credentials",
];

async function runIn(pid: number | undefined, ...command: string[]): Promise<string> {
  const { code, stdout, stderr } = await run("nsenter", [...inside(pid), ...command]);
  expect(code, `${command.join(" ")}: ${stderr}`).toBe(0);
  return stdout;
}

const CURL = ["curl", "-sS", "--noproxy", "*"];

test("an observer on another network checks in and stops over TLS, and only so", async (context) => {
  const allowed = await run("unshare", ["-Urn", "ip", ...CABLE]);
  context.skip(allowed.code !== 0, "this system does not let a test make network namespaces");

  const env = { DRILLBOOK_HOME: folder() };
  const up = `ip link set lo up && exec "$0" "$1"`;
  const engine = start("unshare", ["-Urn", "sh", "-c", up, BRIDGE, join(ROOT, "ui/dist")], env);
  const bridge = await firstLine(engine);
  const phone = start("nsenter", [
    ...inside(engine.pid),
    "unshare",
    "-n",
    "sh",
    "-c",
    "echo; exec cat",
  ]);
  await firstLine(phone);
  await runIn(engine.pid, "ip", ...CABLE, "netns", String(phone.pid));
  for (const [pid, end, address] of [
    [engine.pid, "near", FACILITATOR],
    [phone.pid, "far", OBSERVER],
  ] as const) {
    await runIn(pid, "ip", "address", "add", `${address}/24`, "dev", end);
    await runIn(pid, "ip", "link", "set", end, "up");
  }
  const call = async (name: string, input: object) => {
    const request = ["--fail-with-body", "--json", JSON.stringify(input), `${bridge}/call/${name}`];
    return JSON.parse(await runIn(engine.pid, ...CURL, ...request));
  };

  const plan = {
    title: "Orders under fire",
    starts: "2099-01-12T14:00:00",
    zone: "UTC",
    minutes: 60,
    agenda: [{ path: (await startShop()).drill("orders") }],
    facilitator: "Platform lead",
    stop_holder: "On-call",
    observers: [{ name: "On-call", watches: "the order queue" }],
  };
  const day = await call("plan_game_day", { day: null, plan });
  await call("lead_game_day", { day, step: { kind: "begin" } });
  const { url, fingerprint } = await call("serve_observers", { day, address: FACILITATOR });
  expect(url).toMatch(`https://${FACILITATOR}:`);
  const shown = JSON.stringify(await call("get_game_day", { day }));
  const token = new RegExp(`${url}/#([\\w-]+)`).exec(shown)?.[1];

  // As an observer does: compare the fingerprint, then trust that certificate alone.
  const offered = await runIn(phone.pid, ...CURL, "-k", "-o", "/dev/null", "-w", "%{certs}", url);
  const certificate = new X509Certificate(offered.slice(offered.indexOf("-----BEGIN")));
  expect(certificate.fingerprint256).toBe(fingerprint);
  const trusted = join(folder(), "day.pem");
  writeFileSync(trusted, certificate.toString());
  const post = (path: string, key = token) => {
    const request = ["--json", "{}", "--oauth2-bearer", String(key), `${url}/api/${path}`];
    return runIn(phone.pid, ...CURL, "--cacert", trusted, "-w", " %{http_code}", ...request);
  };
  expect(await post("check-in", "wrong")).toMatch(/ 401$/);
  expect(await post("check-in")).toMatch(/ 200$/);
  expect(await post("stop")).toBe(`{"confirmed":true} 200`);
  const plain = [...inside(phone.pid), ...CURL, url.replace("https:", "http:")];
  expect((await run("nsenter", plain)).code).not.toBe(0);
});
