// Payments over gRPC, with no TLS.
// It prints its port, notes each refund in `seen`, and ends when its input closes.
import { appendFileSync } from "node:fs";
import { Server, ServerCredentials } from "@grpc/grpc-js";
import { Payments } from "./payments.mjs";

const server = new Server();
server.addService(Payments.service, {
  refund({ request }, answer) {
    appendFileSync("seen", `${request.id} ${request.amount}\n`);
    answer(null, { id: "re_1" });
  },
});
server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, port) => console.log(port));
process.stdin.resume().on("end", () => process.exit());
