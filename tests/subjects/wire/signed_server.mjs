// A Bedrock that checks AWS signatures (SigV4), over TLS in either version of HTTP.
// It prints its port, notes each request in `seen`, and ends when its input closes.
import { createHash, createHmac } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { createSecureServer } from "node:http2";
import { buffer } from "node:stream/consumers";

const SECRET = "made-up";
const hash = (bytes) => createHash("sha256").update(bytes).digest("hex");
const sign = (key, text) => createHmac("sha256", key).update(text).digest();

function isSigned({ method, url, headers }, body) {
  const [, scope, names, signature] = headers.authorization.match(
    /Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)/,
  );
  const path = url.split("/").map(encodeURIComponent).join("/");
  const lines = names.split(";").map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, path, "", lines.join(""), names, hash(body)].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, hash(canonical)].join("\n");
  return [...scope.split("/"), text].reduce(sign, `AWS4${SECRET}`).toString("hex") === signature;
}

const tls = { key: readFileSync("server.key"), cert: readFileSync("server.pem"), allowHTTP1: true };
const server = createSecureServer(tls, async (request, response) => {
  const isValid = isSigned(request, await buffer(request));
  appendFileSync("seen", `HTTP/${request.httpVersion} ${isValid ? "valid" : "invalid"}\n`);
  response.setHeader("content-type", "application/json");
  if (!isValid) {
    response.writeHead(403, { "x-amzn-errortype": "InvalidSignatureException" });
    return response.end(JSON.stringify({ message: "The signature does not match." }));
  }
  const message = { role: "assistant", content: [{ text: "Hello." }] };
  const usage = { inputTokens: 3, outputTokens: 2, totalTokens: 5 };
  response.end(JSON.stringify({ output: { message }, stopReason: "end_turn", usage }));
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.resume().on("end", () => process.exit());
