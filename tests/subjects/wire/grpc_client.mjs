// Refunds an order at a built-in host, tries again after an error, and prints what it met.
import { promisify } from "node:util";
import { credentials, status } from "@grpc/grpc-js";
import { Payments } from "./payments.mjs";

const client = new Payments("pay.test:443", credentials.createSsl());
const refund = promisify(client.refund.bind(client));
const met = [];
while (met.length < 5 && met.at(-1) !== "re_1") {
  const reply = refund({ id: "ord_7", amount: 80.5 });
  met.push(await reply.then(({ id }) => id).catch(({ code }) => status[code]));
}
process.stdout.write(met.join(" "));
client.close();
