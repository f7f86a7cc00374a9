// ListSales: the flows of a period, summed by SKU, a run of ids at a time.
#include "mysql/query/history.h"
#include "mysql/query/lists.h"

namespace inventoryd {
namespace {

// So many SKUs with the longest ids fit a reply.
constexpr int64_t kFlowsOfAPage = 20'000;
// One SKU's are found by an index.
constexpr int64_t kFlowsOfAPageOfOneSku = 200'000;

class SalesReader {
 public:
  SalesReader(Sql& sql, const v1::ListSalesRequest& filter) : sql_(sql), filter_(filter) {}

  void ReadArchive(int64_t after, int64_t last) {
    sql_ << "SELECT sku, delta_sold FROM inventory_log_archive FORCE INDEX (PRIMARY) "
            "WHERE delta_sold<>0";
    AndAmongFlows(after, last);
    AndMatching() << [this](Row& row) {
      int64_t& sold = sold_[std::string(row.Text())];
      sold += row.Int();
    };
    sql_.Run();
  }

  void ReadLog(int64_t after, int64_t last) {
    absl::flat_hash_map<int64_t, int64_t> by_level;
    const auto add = [&](Row& row) {
      const int64_t level = row.Int();
      if (const int64_t sold = CounterOf(UnpackAmounts(row.Text()).delta)[kSold]; sold != 0)
        by_level[level] += sold;
    };
    if (filter_.sku().empty()) {
      sql_ << "SELECT level, amounts FROM flow FORCE INDEX (PRIMARY) WHERE TRUE";
      AndAmongFlows(after, last) << add;
    } else {
      InChunks(LevelsOfSku(), [&](std::span<const int64_t> some) {
        Among(sql_ << "SELECT level, amounts FROM flow FORCE INDEX (by_level) WHERE level", some);
        AndAmongFlows(after, last) << add;
      });
    }
    sql_.Run();

    const auto levels = by_level | std::views::keys | std::ranges::to<std::vector>();
    InChunks(levels, [&](std::span<const int64_t> some) {
      Among(sql_ << "SELECT sku, level FROM level FORCE INDEX (PRIMARY) WHERE level", some);
      AndMatching() << [&](Row& row) {
        int64_t& sold = sold_[std::string(row.Text())];
        sold += by_level[row.Int()];
      };
    });
    sql_.Run();
  }

  void Show(Repeated<v1::Sales>& list) const {
    for (const auto& [sku, sold] : sold_) {
      if (sold == 0) continue;
      v1::Sales& sales = *list.Add();
      sales.set_sku(sku);
      sales.set_sold(sold);
    }
  }

 private:
  Sql& AndAmongFlows(int64_t after, int64_t last) {
    return sql_ << " AND flow_id>" << after << " AND flow_id<=" << last;
  }

  Sql& AndMatching() {
    if (!filter_.sku().empty()) sql_ << " AND sku=" << filter_.sku();
    if (!filter_.warehouse().empty()) sql_ << " AND warehouse=" << filter_.warehouse();
    return sql_;
  }

  std::vector<int64_t> LevelsOfSku() {
    std::vector<int64_t> levels;
    sql_ << "SELECT level FROM level FORCE INDEX (by_ids) WHERE TRUE";
    (AndMatching() << [&](Row& row) { levels.push_back(row.Int()); }).Run();
    return levels;
  }

  Sql& sql_;
  const v1::ListSalesRequest& filter_;
  std::map<std::string, int64_t> sold_;
};

}  // namespace

std::string ListSales(Sql& sql, const v1::ListSalesRequest& filter, const Page& page,
                      v1::ListSalesResponse& response) {
  History history(sql << kBeginSnapshot);
  const int64_t after = std::max(history.LastBefore(ToTime(filter.start_time())),
                                 page.after.empty() ? 0 : NumberIn(page.after));
  const int64_t end = history.LastBefore(ToTime(filter.end_time()));
  SalesReader reader(sql, filter);
  int64_t last = 0;
  if (after < history.archived_flow()) {
    last = std::min({end, after + kFlowsOfAPage, history.archived_flow()});
    reader.ReadArchive(after, last);
  } else {
    last = std::min(end, after + (filter.sku().empty() ? kFlowsOfAPage : kFlowsOfAPageOfOneSku));
    reader.ReadLog(after, last);
  }
  (sql << "COMMIT").Run();
  reader.Show(*response.mutable_sales());
  return last < end ? std::to_string(last) : "";
}

}  // namespace inventoryd
