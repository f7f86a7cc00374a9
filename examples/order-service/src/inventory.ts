// gRPC clients with inventoryd's published deadlines and retries.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import type { ProtoGrpcType } from "./generated/inventory.ts";

const repository = join(import.meta.dirname, "../../..");

const definition = loadSync("inventory/v1/inventory.proto", {
  includeDirs: [join(repository, "proto")],
  longs: String,
  enums: String,
  defaults: true,
  oneofs: true,
});
export const api = (grpc.loadPackageDefinition(definition) as unknown as ProtoGrpcType).inventory.v1;

export function connect<Client>(
  Service: new (server: string, security: grpc.ChannelCredentials, o: grpc.ClientOptions) => Client,
  server: string,
): Client {
  return new Service(server, grpc.credentials.createInsecure(), {
    "grpc.service_config": readFileSync(join(repository, "config/grpc-service-config.json"), "utf8"),
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
  });
}

export function call<Reply>(start: (done: grpc.requestCallback<Reply>) => void): Promise<Reply> {
  return new Promise((resolve, reject) => {
    start((error, reply) => (reply ? resolve(reply) : reject(error)));
  });
}
