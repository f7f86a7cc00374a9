// Orders to replay: from a CSV file, or made up.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace inventoryd::bench {

inline constexpr size_t kMostLines = 2000;  // of one request

struct OrderLine {
  bool operator==(const OrderLine&) const = default;

  std::string sku;
  int64_t quantity;
};

struct Order {
  bool operator==(const Order&) const = default;

  std::string id;
  std::vector<OrderLine> lines;
};

struct OrderFile {
  std::vector<Order> orders;  // as they first appear
  int64_t skipped_rows = 0;   // cancellations, returns and other rows that are no sale
};

// Reads a CSV file, gzipped or not, with columns for the order id, the SKU and the quantity.
// Throws a message that names the file, the line and the fault.
OrderFile ReadOrderFile(const std::string& path);

// The same orders each time: 1 to 40 lines, with a few SKUs far more popular than the rest.
std::vector<Order> GenerateOrders(int64_t count);

}  // namespace inventoryd::bench
