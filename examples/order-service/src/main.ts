import { api, connect } from "./inventory.ts";
import { orderService } from "./orders.ts";

const inventory = connect(api.InventoryService, process.env.INVENTORY_SERVER ?? "127.0.0.1:50051");
const port = Number(process.env.PORT ?? 8080);
orderService(inventory).listen(port, "127.0.0.1", () => {
  console.log(`Taking orders on http://127.0.0.1:${port}`);
});
