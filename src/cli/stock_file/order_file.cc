#include "cli/stock_file/order_file.h"

#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/row_reader.h"
#include "cli/stock_file/titles.h"

namespace inventoryd::cli {
namespace {

constexpr std::string_view kYes = " yes true y 1 ";
constexpr std::string_view kNo = " no false n 0 ";

class OrderReader {
 public:
  OrderReader(OrderFile& file, const ReadOptions& options)
      : file_(file), layout_(file.layout), options_(options) {}

  void Add(const Record& record) {
    if (layout_.IsTotal(record)) return file_.skipped.Add(record.line, "a row of totals");
    if (const auto spill = layout_.SpillOf(record)) return file_.problems.Add(record.line, *spill);
    try {
      ReadRow(record);
    } catch (const BadCell& bad) {
      file_.problems.Add(record.line,
                         std::format("{} {} {}", NameOf(reading_),
                                     Quoted(layout_.Cell(record, reading_)), bad.what()));
    }
  }

 private:
  // Notes the field, for the message if the cell turns out bad.
  size_t Take(Field field) { return layout_.columns[reading_ = field].value_or(SIZE_MAX); }

  // Exports often give what concerns the whole order only in its first row.
  template <class Value>
  static void Agree(const Order& order, std::optional<Value>& known,
                    const std::optional<Value>& given) {
    if (known && given && known != given)
      throw BadCell(std::format("differs from line {} of the same order", order.line));
    if (given) known = given;
  }

  std::optional<OrderState> ReadState(const Record& record) {
    const size_t column = Take(kState);
    const std::string_view cell = Trim(record.Cell(column));
    if (cell.empty()) return std::nullopt;
    if (HasTitle(layout_.titles[column], " paid ispaid ")) {
      if (HasTitle(cell, kYes)) return OrderState::kPaid;
      if (HasTitle(cell, kNo)) return OrderState::kOpen;
    }
    if (HasTitle(cell,
                 " open held frozen reserved new pending pendingpayment unpaid authorized onhold "
                 "待付款 "))
      return OrderState::kOpen;
    if (HasTitle(cell, " paid confirmed sold processing unshipped 已付款 待发货 "))
      return OrderState::kPaid;
    if (HasTitle(
            cell,
            " shipped fulfilled delivered complete completed closed cancelled canceled released "
            "expired refunded voided failed 已发货 已完成 已取消 "))
      return OrderState::kEnded;
    throw BadCell("is not known; write open, paid or shipped");
  }

  std::optional<int64_t> ReadWhole(const Record& record, Field field) {
    const std::optional<Quantity> read = ReadQuantityIn(record, Take(field));
    if (!read) return std::nullopt;
    if (read->negative) throw BadCell("is negative");
    if (read->doubtful == DecimalMark::kUnknown) return read->value;
    if (options_.decimal_mark == DecimalMark::kUnknown)
      throw BadCell("is ambiguous; pass --decimal-mark");
    if (options_.decimal_mark != read->doubtful) return read->value;
    if (read->value % 1000 != 0) throw BadCell("is a fraction");
    return read->value / 1000;
  }

  int64_t ReadUnshipped(const Record& record) {
    const std::optional<int64_t> ordered = ReadWhole(record, kQuantity);
    if (!ordered) throw BadCell("is missing");
    const std::string_view shipped = record.Cell(Take(kShipped));
    if (HasTitle(shipped, " yes true fulfilled shipped restocked ")) return 0;
    if (HasTitle(shipped, " no false pending unfulfilled ")) return *ordered;
    return std::max<int64_t>(*ordered - ReadWhole(record, kShipped).value_or(0), 0);
  }

  void ReadRow(const Record& record) {
    const std::string id = ReadIdIn(record, Take(kOrder));
    if (id.empty()) throw BadCell("is missing");
    Order& order = file_.orders.try_emplace(id, record.line).first->second;
    Agree(order, order.state, ReadState(record));
    if (const std::string until(Trim(record.Cell(Take(kHeldUntil)))); !until.empty()) {
      const std::optional<Time> time = until.contains('-') ? ParseTime(until) : std::nullopt;
      if (!time) throw BadCell("is not a time; write it as 2040-12-31T09:00:00Z");
      Agree(order, order.held_until, time);
    }
    if (order.buyer.empty()) order.buyer = ReadIdIn(record, Take(kBuyer));

    const std::string sku = ReadIdIn(record, Take(kSku));
    if (sku.empty()) return file_.skipped.Add(record.line, "no SKU");
    const std::string warehouse = ReadIdIn(record, Take(kWarehouse));
    const std::string lot = ReadIdIn(record, Take(kLot));
    const int64_t quantity = ReadUnshipped(record);
    if (quantity == 0)
      return file_.skipped.Add(record.line, "nothing of it is still to be shipped");
    order.lines.push_back(
        {file_.keys.Add(sku, warehouse.empty() ? options_.warehouse : warehouse, lot), quantity});
  }

  OrderFile& file_;
  const Layout& layout_;
  const ReadOptions& options_;
  Field reading_ = kOrder;
};

}  // namespace

OrderFile ReadOrderFile(Source& source, const ReadOptions& options,
                        std::optional<OrderState> state) {
  OrderFile file{FindLayout(source, kOrderFields, options.layout)};
  if (!file.layout.columns[kState] && !state) {
    throw BadInput(
        "no column says which orders are paid. Name it with --state-column, or pass --state open "
        "or --state paid for all");
  }
  OrderReader reader(file, options);
  ReadRecords(source, file.layout, [&](const Record& record) { reader.Add(record); });
  const Time now = Now();
  std::erase_if(file.orders, [&](auto& entry) {
    auto& [id, order] = entry;
    if (!order.state) order.state = state;
    if (!order.state)
      file.problems.Add(
          order.line,
          std::format("order {} has no state; fill it in, or pass --state", Quoted(id)));
    const bool has_lapsed =
        order.state == OrderState::kOpen && order.held_until && *order.held_until <= now;
    if (has_lapsed || order.state == OrderState::kEnded)
      file.skipped.Add(order.line,
                       std::format("order {} has {}", Quoted(id), has_lapsed ? "lapsed" : "ended"));
    return has_lapsed || order.state == OrderState::kEnded || order.lines.empty();
  });
  return file;
}

}  // namespace inventoryd::cli
