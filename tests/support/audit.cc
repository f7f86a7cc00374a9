#include "support/audit.h"

#include <array>
#include <map>
#include <set>

namespace inventoryd::test {
namespace {

using Figures = std::array<int64_t, 8>;
using Place = std::array<std::string, 3>;  // SKU, warehouse, lot
using Book = std::map<Place, Figures>;

constexpr size_t kMostReportBytes = 4000;

// One unit's bucket may have what another lacks, and stock on its way between two is in neither.
constexpr char kBucketTotals[] = R"((
  SELECT sku, warehouse, lot,
    GREATEST(SUM(available - shortfall - moved), 0) AS available,
    GREATEST(-SUM(available - shortfall - moved), 0) AS shortfall,
    SUM(frozen) AS frozen, SUM(sold) AS sold, SUM(incoming) AS incoming, SUM(unshipped) AS unshipped,
    SUM(set_aside) AS set_aside, SUM(waiting) AS waiting
  FROM inventory_batch GROUP BY sku, warehouse, lot) AS totals)";

Figures FiguresOf(const api::Quantities& q) {
  return {q.available(), q.frozen(),    q.sold(),      q.incoming(),
          q.shortfall(), q.unshipped(), q.set_aside(), q.waiting()};
}

void AddTo(Book& book, const Place& place, const Figures& figures) {
  Figures& sum = book[place];
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += figures[i];
}

void AddTo(Book& book, const api::Stock& stock) {
  for (const api::Level& level : stock.levels()) {
    AddTo(book, {stock.sku(), level.warehouse(), level.lot()}, FiguresOf(level.quantities()));
  }
}

Book ReadTable(const Stack& stack, const std::string& table, const std::string& lot,
               const std::string& column_prefix) {
  std::string sql = "SELECT sku, warehouse, " + lot;
  for (const char* name : {"available", "frozen", "sold", "incoming", "shortfall", "unshipped",
                           "set_aside", "waiting"}) {
    sql.append(", ").append(column_prefix).append(name);
  }
  Book book;
  for (const Row& row : stack.Query(sql.append(" FROM ").append(table))) {
    Figures figures;
    for (size_t i = 0; i < figures.size(); ++i) figures[i] = std::stoll(row[3 + i]);
    AddTo(book, {row[0], row[1], row[2]}, figures);
  }
  return book;
}

// Returns the levels, and adds each SKU's total to `totals`.
Book ReadLive(const Client& client, const Book& skus_of, Book& totals) {
  std::set<std::string> skus;
  for (const auto& [place, figures] : skus_of) skus.insert(place[0]);
  skus.erase("");  // flows about a warehouse
  Book book;
  while (!skus.empty()) {
    api::GetStockRequest request;
    while (!skus.empty() && request.skus_size() < 500) {
      request.add_skus(skus.extract(skus.begin()).value());
    }
    const api::GetStockResponse response = client.GetStock(request).value();
    for (const api::Stock& stock : response.stocks()) AddTo(book, stock);
    request.set_totals_only(true);
    const api::GetStockResponse only_totals = client.GetStock(request).value();
    for (const api::Stock& stock : only_totals.stocks()) {
      AddTo(totals, {stock.sku(), "", ""}, FiguresOf(stock.total()));
    }
  }
  return book;
}

// A lot's level that holds nothing but past sales need not be listed, nor a deleted one.
Book WithEmptied(Book listed, const Book& logged) {
  for (const auto& [place, figures] : logged) {
    const Figures sales = {0, 0, figures[2], 0, 0, place[2].empty() ? 0 : figures[5], 0};
    if (figures == sales) listed.emplace(place, figures);
  }
  return listed;
}

std::string Spell(const Figures& figures) {
  std::string text;
  for (const int64_t figure : figures) text += " " + std::to_string(figure);
  return text;
}

std::string Disagreements(Book live, const std::string& name, Book other) {
  for (const auto& [place, figures] : other) live.try_emplace(place);
  std::string report;
  for (const auto& [place, figures] : live) {
    if (figures == other[place] || report.size() > kMostReportBytes) continue;
    report += place[0] + "@" + place[1] + "#" + place[2] + ": GetStock has" + Spell(figures) +
              ", " + name + " has" + Spell(other[place]) + "\n";
  }
  return report;
}

std::string CompareBooks(Stack& stack) {
  const Client& client = stack.client();
  client.AwaitFlushed();
  const auto call = [&](const auto& request) { return client.Call(request); };
  Book listed;
  ForEachPage(Parse<api::ListStockRequest>("page_size: 1000"), call, [&](const auto& page) {
    for (const api::Stock& stock : page.stocks()) AddTo(listed, stock);
  });
  Book summed;
  Book last_after;
  ForEachPage(Parse<api::ListFlowsRequest>("page_size: 1000"), call, [&](const auto& page) {
    for (const api::Flow& flow : page.flows()) {
      if (FiguresOf(flow.delta()) == Figures{}) continue;
      const Place place = {flow.sku(), flow.warehouse(), flow.lot()};
      AddTo(summed, place, FiguresOf(flow.delta()));
      last_after[place] = FiguresOf(flow.after());
    }
  });
  const Book logged = ReadTable(stack, "inventory_log", "lot", "delta_");
  Book totals;
  const Book live = WithEmptied(ReadLive(client, logged, totals), logged);
  Book by_warehouse;
  Book by_sku;
  for (const auto& [place, figures] : live) {
    AddTo(by_warehouse, {place[0], place[1], ""}, figures);
    AddTo(by_sku, {place[0], "", ""}, figures);
  }
  return Disagreements(by_sku, "the total", totals) +
         Disagreements(live, "ListStock", WithEmptied(listed, logged)) +
         Disagreements(live, "ListFlows", summed) +
         Disagreements(live, "the last flow", last_after) +
         Disagreements(live, "inventory_log", logged) +
         Disagreements(live, "inventory_batch", ReadTable(stack, kBucketTotals, "lot", "")) +
         Disagreements(by_warehouse, "inventory", ReadTable(stack, "inventory", "''", ""));
}

}  // namespace

std::string Audit(Stack& stack) {
  // The sweeper and the rebalancer may write between two of the readings.
  std::string report;
  if (!Eventually([&] { return (report = CompareBooks(stack)).empty(); }, Duration(5000))) {
    return report;
  }
  const api::ReconcileResponse found = stack.client().Reconcile({}).value();
  return found.difference_count() == 0
             ? ""
             : "Reconcile: " + found.ShortDebugString().substr(0, kMostReportBytes);
}

}  // namespace inventoryd::test
