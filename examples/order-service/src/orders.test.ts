// Needs a daemon at INVENTORY_SERVER.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import type { GetStockResponse__Output as Stocks } from "./generated/inventory/v1/GetStockResponse.ts";
import { api, call, connect } from "./inventory.ts";
import { orderService } from "./orders.ts";

test("orders are held, paid and cancelled, each once", async (t) => {
  const daemon = process.env.INVENTORY_SERVER;
  assert.ok(daemon, "set INVENTORY_SERVER");
  const inventory = connect(api.InventoryService, daemon);
  const warehouse = connect(api.WarehouseService, daemon);
  const service = orderService(inventory).listen(0, "127.0.0.1");
  t.after(() => service.close().closeAllConnections());
  await once(service, "listening");

  const sku = randomUUID();
  const orders = `http://127.0.0.1:${(service.address() as AddressInfo).port}/orders/${sku}`;
  async function send(method: string, path: string): Promise<string> {
    const response = await fetch(`${orders}-${path}`, { method });
    return `${response.status} ${await response.text()}`;
  }
  await call((done) => warehouse.receive({ requestId: sku, lines: [{ sku, quantity: 5 }] }, done));

  assert.match(await send("PUT", `1?sku=${sku}&quantity=3`), /^200 .*FROZEN/);
  assert.match(await send("PUT", `1?sku=${sku}&quantity=3`), /^200 .*FROZEN/);
  assert.match(await send("PUT", `2?sku=${sku}&quantity=3`), /^409 .*INSUFFICIENT_STOCK/);
  assert.match(await send("PUT", `2?sku=${sku}&quantity=1.5`), /^400 /);
  assert.match(await send("PUT", `2?sku=${sku}&quantity=2`), /^200 .*FROZEN/);
  assert.match(await send("POST", "1/pay"), /^200 .*CONFIRMED/);
  assert.match(await send("POST", "1/pay"), /^200 .*CONFIRMED/);
  assert.match(await send("POST", "2/cancel"), /^200 .*RELEASED/);
  assert.match(await send("POST", "2/pay"), /^409 .*ALREADY_RELEASED/);
  assert.match(await send("POST", "3/pay"), /^404 .*UNKNOWN_RESERVATION/);

  const { stocks } = await call<Stocks>((done) => inventory.getStock({ skus: [sku] }, done));
  const total = stocks[0]?.total;
  assert.deepEqual([total?.available, total?.frozen, total?.sold], ["2", "0", "3"]);
});
