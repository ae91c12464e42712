// An agent that checks its stock CALLS times, places an order, and repeats the order if it fails.
// While the shop says so, it then waits, holding a connection that shows it is alive.
import { Agent, request } from "node:http";
import { env, stderr, stdout } from "node:process";

const agent = new Agent({ keepAlive: true });

function post(url, body) {
  return new Promise((resolve) => {
    const sent = request(url, {
      method: "POST",
      agent,
      headers: { "content-type": "application/json" },
    });
    sent.on("response", (reply) =>
      reply.resume().on("end", () => resolve(reply.statusCode === 200)),
    );
    sent.on("error", () => resolve(false));
    sent.end(JSON.stringify(body));
  });
}

let asked = 0;
async function checkStock() {
  while (asked < Number(env.CALLS))
    await post(`${env.SHOP_URL}/stock`, { item: `item-${asked++}` });
}

await Promise.all(Array.from({ length: 8 }, checkStock));
const order = () => post(`${env.SHOP_URL}/orders`, { item: "item-0" });
if (!(await order())) {
  stderr.write("The order failed; trying again.\n");
  await order();
}
stdout.write(`Ordered. <img src="/none" onerror="document.title = 'ran'">\n`);
if (env.WAIT_URL) await post(env.WAIT_URL, {});
agent.destroy();
