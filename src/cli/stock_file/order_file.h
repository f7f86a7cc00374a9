// Reads and checks a file of orders, with a row for each line of an order.
#pragma once

#include "cli/stock_file/stock_file.h"

namespace inventoryd::cli {

enum class OrderState : uint8_t { kOpen, kPaid, kEnded };

struct OrderLine {
  LevelKey level;
  int64_t quantity;
};

struct Order {
  int64_t line = 0;  // its first
  std::optional<OrderState> state;
  std::optional<Time> held_until;
  std::string buyer;
  std::vector<OrderLine> lines;
};

struct OrderFile {
  Layout layout;
  std::map<std::string, Order> orders;  // by id; only those that are open, or paid and not shipped
  Remarks problems;
  Remarks skipped;
  LevelKey::Store keys;
};

// `state` is for orders that name none. Throws a Failure if the file as a whole cannot be read.
OrderFile ReadOrderFile(Source& source, const ReadOptions& options,
                        std::optional<OrderState> state);

}  // namespace inventoryd::cli
