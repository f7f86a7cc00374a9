// Holds one item for an order.
#include <inventoryd/client.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: checkout HOST:PORT ORDER SKU\n";
    return 2;
  }
  inventoryd::ClientOptions options;
  options.server = argv[1];
  const auto client = inventoryd::Client::Create(options);
  if (!client.ok()) {
    std::cerr << client.status().message() << "\n";
    return 2;
  }

  inventory::v1::FreezeRequest request;
  request.set_reservation_id(argv[2]);
  inventory::v1::Line& line = *request.add_lines();
  line.set_sku(argv[3]);
  line.set_quantity(1);

  const auto reply = client->Freeze(request);
  if (reply.ok()) {
    std::cout << "held " << line.sku() << " for " << request.reservation_id() << "\n";
    return 0;
  }
  std::cerr << (reply.outcome_unknown() ? "run this again: " : "refused: ")
            << reply.status.error_message() << "\n";
  return 1;
}
