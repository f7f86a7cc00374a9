// The order's id is the reservation's id, so each of these can be repeated safely.
//
//   PUT  /orders/ID?sku=tea&quantity=2    holds the goods for 15 minutes
//   POST /orders/ID/pay                   sells them
//   POST /orders/ID/cancel                gives them back
import { createServer, type IncomingMessage, type Server } from "node:http";
import { status, type ServiceError } from "@grpc/grpc-js";
import type { FreezeResponse__Output as Reply } from "./generated/inventory/v1/FreezeResponse.ts";
import type { InventoryServiceClient } from "./generated/inventory/v1/InventoryService.ts";
import { call } from "./inventory.ts";

type Answer = [httpStatus: number, body: { state?: string; error?: string }];

// After any other code the outcome is unknown, and 503 asks for the same request again.
const refusals: Partial<Record<status, number>> = {
  [status.INVALID_ARGUMENT]: 400,
  [status.NOT_FOUND]: 404,
  [status.ALREADY_EXISTS]: 409,
  [status.FAILED_PRECONDITION]: 409,
};

async function answerFrom(reply: Promise<Reply>): Promise<Answer> {
  try {
    return [200, { state: (await reply).reservation?.state }];
  } catch (error) {
    const { code, details } = error as ServiceError;
    return [refusals[code] ?? 503, { error: details }];
  }
}

async function answer(inventory: InventoryServiceClient, http: IncomingMessage): Promise<Answer> {
  const [, reservationId, action = "", query] =
    /^\/orders\/([\w-]+)(\/\w+)?(\?.*)?$/.exec(http.url ?? "") ?? [];
  switch (reservationId && `${http.method}${action}`) {
    case "PUT": {
      const parameters = new URLSearchParams(query);
      const quantity = parameters.get("quantity") ?? "1";
      if (!/^\d{1,13}$/.test(quantity)) return [400, { error: "quantity must be a whole number" }];
      const lines = [{ sku: parameters.get("sku") ?? "", quantity }];
      const ttl = { seconds: 15 * 60 };
      return answerFrom(call((done) => inventory.freeze({ reservationId, lines, ttl }, done)));
    }
    case "POST/pay":
      // With `retake`, a payment that comes after the hold has lapsed succeeds while stock lasts.
      return answerFrom(call((done) => inventory.confirm({ reservationId, retake: true }, done)));
    case "POST/cancel":
      return answerFrom(call((done) => inventory.release({ reservationId }, done)));
    default:
      return [404, { error: "no such route" }];
  }
}

export function orderService(inventory: InventoryServiceClient): Server {
  return createServer(async (request, response) => {
    const [httpStatus, body] = await answer(inventory, request);
    response.writeHead(httpStatus, { "content-type": "application/json" });
    response.end(JSON.stringify(body) + "\n");
  });
}
