// Asks Bedrock one question with the AWS SDK for Node: signed_client.mjs URL.
import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";

const client = new BedrockRuntimeClient({
  endpoint: process.argv[2],
  region: "us-east-1",
  credentials: { accessKeyId: "test", secretAccessKey: "made-up" },
  maxAttempts: 1,
});
const messages = [{ role: "user", content: [{ text: "Hi." }] }];
const reply = await client.send(new ConverseCommand({ modelId: "us.m:0", messages }));
process.stdout.write(reply.output.message.content[0].text);
client.destroy();
