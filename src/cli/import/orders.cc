// import-orders: the open and the paid orders of the system that came before.
#include <google/protobuf/struct.pb.h>

#include <format>

#include "cli/import/about_file.h"
#include "cli/import/in_parallel.h"
#include "cli/import/report.h"
#include "cli/stock_file/order_file.h"

namespace inventoryd::cli {
namespace {

constexpr int kOrdersInFlight = 32;
constexpr size_t kSampledWarehouses = 20;
constexpr size_t kSampledSkus = 5;  // in each

void CheckOrdersWarehouses(const Names& known, OrderFile& file) {
  for (const auto& [id, order] : file.orders) {
    for (const OrderLine& line : order.lines) {
      const std::string_view name = line.level.warehouse();
      if (name.empty() ? known.size() == known.count(kDefaultWarehouse) : known.contains(name))
        continue;
      file.problems.Add(
          order.line,
          name.empty()
              ? std::format("order {} names no warehouse for {}. Name its column with "
                            "--warehouse-column, or one for all with --warehouse",
                            Quoted(id), Quoted(line.level.sku()))
              : std::format("warehouse {} does not exist. Correct it, or import the stock first",
                            Quoted(name)));
      break;
    }
  }
}

// By the last import that changed this stock, if that is among its latest flows.
std::optional<Coverage> CoverageOfShelf(const Session& session, std::string_view sku,
                                        std::string_view warehouse) {
  api::ListFlowsRequest request;
  *request.mutable_sku() = sku;
  *request.mutable_warehouse() = warehouse;
  request.set_newest_first(true);
  request.set_page_size(kPageSize);
  const auto page = session.Call(&Client::Warehouse::ListFlows, request);
  for (const api::Flow& flow : page.flows()) {
    const auto id = ImportId::Parse(flow.reference());
    if (id && flow.kind() == "count") return id->coverage;
  }
  // Goods that came by Receive are on the books, whoever has ordered them.
  return page.next_page_token().empty() && !page.flows().empty()
             ? std::optional(Coverage::kHeldAndPaid)
             : std::nullopt;
}

// Whether the books have these orders' goods; nothing if that is in doubt.
std::optional<bool> Includes(Coverage coverage, OrderState state) {
  const bool is_paid = state == OrderState::kPaid;
  if (coverage == (is_paid ? Coverage::kHeldAndPerhapsPaid : Coverage::kPerhapsHeld))
    return std::nullopt;
  return coverage == Coverage::kHeldAndPaid ||
         (!is_paid && (coverage == Coverage::kHeld || coverage == Coverage::kHeldAndPerhapsPaid));
}

std::set<Coverage> SampleCoverage(const Session& session, const OrderFile& file) {
  std::map<std::string_view, std::set<std::string_view>> shelves;
  for (const auto& [id, order] : file.orders) {
    const LevelKey& level = order.lines[0].level;
    if (shelves.size() == kSampledWarehouses && !shelves.contains(level.warehouse())) continue;
    if (auto& skus = shelves[level.warehouse()]; skus.size() < kSampledSkus)
      skus.insert(level.sku());
  }
  std::set<Coverage> found;
  for (const auto& [warehouse, skus] : shelves) {
    for (const std::string_view sku : skus) {
      if (const auto coverage = CoverageOfShelf(session, sku, warehouse)) found.insert(*coverage);
    }
  }
  return found;
}

// For each state that the file has, whether its orders bring their goods.
std::map<OrderState, bool> DecideGoods(const Session& session, const OrderFile& file,
                                       std::optional<Figure> figure) {
  const std::set<Coverage> coverages =
      figure ? std::set{CoverageOf(*figure)} : SampleCoverage(session, file);
  std::map<OrderState, bool> brings;
  for (const auto& [id, order] : file.orders) {
    const OrderState state = order.state.value_or(OrderState::kOpen);
    if (brings.contains(state)) continue;
    std::set<std::optional<bool>> answers;
    for (const Coverage coverage : coverages) answers.insert(Includes(coverage, state));
    if (answers.size() != 1 || answers.contains(std::nullopt)) {
      throw BadInput(
          std::format("it is not known whether the imported stock includes the goods of {} orders. "
                      "Say what its "
                      "quantities counted with --figure: on-hand (the goods of open and of paid "
                      "orders too), unsold "
                      "(those of open orders too) or available (neither).\nNothing was imported.",
                      state == OrderState::kPaid ? "paid" : "open"));
    }
    brings[state] = answers.contains(false);
  }
  return brings;
}

api::ImportOrderRequest RequestFor(const std::string& id, const Order& order, Duration usual_ttl) {
  api::ImportOrderRequest request;
  api::FreezeRequest& freeze = *request.mutable_order();
  freeze.set_reservation_id(id);
  freeze.set_order_id(id);
  freeze.set_buyer_id(order.buyer);
  freeze.set_confirm(order.state == OrderState::kPaid);
  if (!freeze.confirm()) {
    const Duration ttl = std::max<Duration>(
        order.held_until ? *order.held_until - Now() : usual_ttl, std::chrono::seconds(1));
    *freeze.mutable_ttl() = ToMessage(ttl);
  }
  for (const auto& [level, quantity] : order.lines) {
    api::Line& line = *freeze.add_lines();
    *line.mutable_sku() = level.sku();
    *line.mutable_warehouse() = level.warehouse();
    *line.mutable_lot() = level.lot();
    line.set_quantity(quantity);
  }
  return request;
}

struct OrderTally {
  int64_t open = 0;
  int64_t paid = 0;
  int64_t known = 0;
  Remarks refused;
};

OrderTally SendOrders(const Session& session, const OrderFile& file,
                      const std::map<OrderState, bool>& brings, const OrderImportOptions& options) {
  std::vector<const decltype(file.orders)::value_type*> orders;
  orders.reserve(file.orders.size());
  for (const auto& order : file.orders) orders.push_back(&order);
  // Where goods are short, paid orders get them.
  std::ranges::sort(orders, {}, [](const auto* it) {
    return std::pair(it->second.state != OrderState::kPaid, it->second.line);
  });
  OrderTally tally;
  std::mutex mutex;
  Progress progress("Importing orders", std::ssize(orders));
  const auto send = [&](size_t number) {
    const auto& [id, order] = *orders[number];
    api::ImportOrderRequest request =
        RequestFor(id, order, options.ttl.value_or(std::chrono::days(1)));
    request.set_with_goods(brings.at(order.state.value_or(OrderState::kOpen)));
    const auto reply = options.dry_run
                           ? Reply<api::ImportOrderResponse>()
                           : session.client().Call(&Client::Warehouse::ImportOrder, request);
    const api::Reason reason = reply.refusal().reason();
    if (reply.outcome_unknown() || reason == api::REASON_PERMISSION_DENIED)
      session.Check(reply.status);
    const std::lock_guard lock(mutex);
    progress.Advance(1);
    if (reply.response.replayed() || reason == api::REASON_ALREADY_RELEASED ||
        reason == api::REASON_EXPIRED) {
      ++tally.known;
    } else if (reply.ok()) {
      ++(request.order().confirm() ? tally.paid : tally.open);
    } else {
      tally.refused.Add(order.line, std::format("order {}: {}", Quoted(id),
                                                Printable(reply.status.error_message())));
    }
  };
  const auto paid = static_cast<size_t>(std::ranges::count(
      orders, OrderState::kPaid, [](const auto* it) { return it->second.state; }));
  try {
    InParallel(paid, kOrdersInFlight, send);
    InParallel(orders.size() - paid, kOrdersInFlight, [&](size_t number) { send(paid + number); });
  } catch (const Failure& failure) {
    throw failure.WithMessage(
        std::format("{}\nTo finish, run it again; no order is loaded twice.", failure.what()));
  }
  return tally;
}

}  // namespace

ExitCode ImportOrders(const SessionOptions& connection, const OrderImportOptions& options) {
  const Session session(connection, Session::Patience::kBulk);
  OrderFile file = AboutFile(options.path, [&] {
    const InputFile input = OpenInput(options.path);
    return ReadOrderFile(*OpenSource(input.file.get(), options.read.source), options.read,
                         options.state);
  });
  if (file.problems.count() == 0) {
    session.RequireFlush();
    CheckOrdersWarehouses(KnownWarehouses(session), file);
  }
  if (file.problems.count() > 0)
    return ShowProblems(file.problems, file.skipped, {}, session.json());
  const std::map<OrderState, bool> brings = DecideGoods(session, file, options.figure);
  const OrderTally tally = SendOrders(session, file, brings, options);

  std::string text = std::format("Columns: {}\n{}{}", DescribeColumns(file.layout),
                                 DescribeRemarks("Skipped", file.skipped),
                                 DescribeRemarks("Could not load", tally.refused, "order"));
  for (const auto& [state, with_goods] : brings) {
    text += std::format(
        "The goods of {} orders {}.\n", state == OrderState::kPaid ? "paid" : "open",
        with_goods ? "come with them, since the stock left those out" : "are taken from the stock");
  }
  text += std::format("{} {} and {}; {} loaded before\n", options.dry_run ? "Would try" : "Loaded",
                      Counted(tally.open, "open order"), Counted(tally.paid, "paid order"),
                      Grouped(tally.known));
  google::protobuf::Struct summary;
  Member(summary, "applied").set_bool_value(!options.dry_run);
  SetCount(summary, "open", tally.open);
  SetCount(summary, "paid", tally.paid);
  SetCount(summary, "loaded_before", tally.known);
  AddRemarks(summary, "skipped", file.skipped);
  AddRemarks(summary, "refused", tally.refused);
  session.Show(summary, text);
  if (tally.refused.count() == 0) return ExitCode::kOk;
  Warn(std::format("{} could not be loaded. Mend the stock or the file, and run it again",
                   Counted(tally.refused.count(), "order")));
  return ExitCode::kRefused;
}

}  // namespace inventoryd::cli
