import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { folder, later } from "./processes";

interface ShopDrill {
  /** How many times the agent checks its stock before it orders. */
  calls?: number;
  /** The agent stays alive after its order, until it is stopped. */
  waits?: boolean;
  /** Top-level keys of the drill to add or replace. */
  keys?: object;
}

/** A loopback service, and drills of `subjects/agent.mjs` against it. */
export async function startShop() {
  const waiting = new Set<ServerResponse>();
  let orders = 0;
  const server = createServer((request, response) => {
    request.resume();
    if (request.url === "/orders") orders++;
    if (request.url !== "/wait") return void response.end(`{"ok":true,"note":"<b>in stock</b>"}`);
    waiting.add(response);
    response.on("close", () => waiting.delete(response));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  later(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const drills = folder();
  return {
    url,
    drills,
    /** How many agents are alive and waiting, by their own connections. */
    waiting: () => waiting.size,
    /** Lets the waiting agents end. */
    release() {
      for (const response of waiting) response.end();
      waiting.clear();
    },
    /** How many orders the shop itself has taken. */
    orders: () => orders,
    /** Writes a drill file, and returns its path. */
    drill(id: string, { calls = 3, waits, keys }: ShopDrill = {}): string {
      const drill = {
        version: 1,
        id,
        title: `The ${id} drill`,
        owner: "shop",
        environment: { tier: "staging" },
        agent: {
          name: "order-agent",
          command: [process.execPath, join(import.meta.dirname, "../subjects/agent.mjs")],
          env: {
            SHOP_URL: "${shop.url}",
            CALLS: String(calls),
            WAIT_URL: waits ? `${url}/wait` : "",
          },
          timeout: "10m",
        },
        dependencies: {
          shop: { protocol: "http", url, tools: { stock: "POST /stock", order: "POST /orders" } },
        },
        baseline: !waits,
        trials: 2,
        stop_when: { calls: calls + 100 },
        faults: [{ target: "shop.order", inject: "drop", at: "after-execution", calls: 1 }],
        hypothesis: {
          statement: "It orders once.",
          expect: [{ executed: { tool: "shop.order", at_most: 1 } }],
        },
        ...keys,
      };
      const path = join(drills, `${id}.yaml`);
      writeFileSync(
        path,
        Object.entries(drill)
          .map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`)
          .join(""),
      );
      return path;
    },
  };
}

export type Shop = Awaited<ReturnType<typeof startShop>>;
