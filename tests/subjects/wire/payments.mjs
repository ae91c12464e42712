// The gRPC service of payments.proto.
import { fileURLToPath } from "node:url";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const definition = loadSync(fileURLToPath(new URL("payments.proto", import.meta.url)));
export const { Payments } = loadPackageDefinition(definition).shop;
