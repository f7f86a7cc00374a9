// Gives each query a connection, and holds its answer back until that is durable.
#include "mysql/query/lists.h"

namespace inventoryd {
namespace {

class MysqlReports : public Reports {
 public:
  explicit MysqlReports(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  std::string List(const v1::ListFlowsRequest& filter, const Page& page,
                   v1::ListFlowsResponse& response) override {
    return Durably([&](Sql& sql) { return ListFlows(sql, filter, page, response); });
  }

  std::string List(const v1::ListSalesRequest& filter, const Page& page,
                   v1::ListSalesResponse& response) override {
    return Durably([&](Sql& sql) { return ListSales(sql, filter, page, response); });
  }

  std::string List(const v1::ListStockRequest& filter, const Page& page,
                   v1::ListStockResponse& response) override {
    return Durably([&](Sql& sql) {
      return filter.brief() ? ListBriefly(sql, filter, page, response)
                            : ListStock(sql, site_->old_skus, filter, page, response);
    });
  }

  std::string List(const v1::ListReservationsRequest& filter, const Page& page,
                   v1::ListReservationsResponse& response) override {
    return Durably([&](Sql& sql) { return ListReservations(sql, filter, page, response); });
  }

  std::string List(const v1::ListTransfersRequest& filter, const Page& page,
                   v1::ListTransfersResponse& response) override {
    return Durably([&](Sql& sql) { return ListTransfers(sql, filter, page, response); });
  }

  std::string List(const v1::ListWarehousesRequest& /*filter*/, const Page& page,
                   v1::ListWarehousesResponse& response) override {
    return Durably([&](Sql& sql) { return ListWarehouses(sql, page, response); });
  }

  FeedCursor ReadFeed(const FeedStart& start, Repeated<v1::Flow>& flows) override {
    const auto read = [&](Sql& sql) {
      try {
        return SelectFeed(sql, start, flows);
      } catch (const StaleCursor&) {
        site_->SecureTables(sql, Need::kCurrent);
        throw;
      }
    };
    return Durably(read, IsFromNow(start) ? Need::kCurrent : Need::kDurable);
  }

  bool ReadBuckets(const std::string& sku, v1::GetBucketsResponse& response) override {
    return Durably([&](Sql& sql) { return SelectBuckets(sql, sku, response); });
  }

  void ReadPast(CountWithHistory& count) override {
    count = Durably([&](Sql& sql) { return SelectPast(sql, site_->old_skus, *count.request); },
                    Need::kCurrent);
  }

  void ReadPast(UndoWithHistory& undo) override {
    undo = Durably([&](Sql& sql) { return SelectPast(sql, *undo.request); }, Need::kCurrent);
  }

  Outcome TryCount(const v1::CountRequest& request, Time now, Arena& arena) override {
    return Durably(
        [&](Sql& sql) { return CountOnSnapshot(sql, site_->old_skus, request, now, arena); },
        Need::kCurrent);
  }

  StockFound FindStock(const std::string& warehouse, Steady::time_point deadline) override {
    return Durably([&](Sql& sql) { return SelectStocked(sql, warehouse, deadline); },
                   Need::kCurrent);
  }

 private:
  using Need = MysqlSite::Need;

  template <class Read>
  std::invoke_result_t<Read, Sql&> Durably(Read read, Need need = Need::kDurable) {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    auto result = read(sql);
    site_->SecureTables(sql, need);
    return result;
  }

  const std::shared_ptr<MysqlSite> site_;
};

}  // namespace

std::unique_ptr<Reports> MakeReports(std::shared_ptr<MysqlSite> site) {
  return std::make_unique<MysqlReports>(std::move(site));
}

}  // namespace inventoryd
