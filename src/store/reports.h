// Questions that the flushed tables answer.
#pragma once

#include <variant>

#include "domain/rules.h"
#include "inventory/v1/admin.pb.h"
#include "inventory/v1/flows.pb.h"
#include "store/chain.h"

namespace inventoryd {

// A listed row cannot be read. Its text names the row.
struct DamagedRow : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Page {
  int size = 0;
  std::string after;  // A cursor that a list returned; empty for the first page.
  Time now;
};

// The flow log cannot be read from some place without skipping flows or repeating them. Its text
// says why.
struct StaleCursor : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A place in the flow feed. Ids are given out again after a restore, so it also names what stands
// there.
struct FeedCursor {
  int64_t flow_id = 0;
  std::optional<uint64_t> check;  // Cursors from before schema version 3 have none.
};
enum class FeedEnd { kFirst, kLast };
using FeedStart = std::variant<FeedEnd, FeedCursor>;

inline bool IsFromNow(const FeedStart& start) {
  const auto* end = std::get_if<FeedEnd>(&start);
  return end != nullptr && *end == FeedEnd::kLast;
}

// Thread-safe. Methods throw MysqlError, and show only what is durable. Lists return the next
// cursor, empty at the end, and keep a page within kMaxReplyBytes.
class Reports {
 public:
  virtual ~Reports() = default;

  // A flow's id is its cursor.
  virtual std::string List(const v1::ListFlowsRequest& filter, const Page& page,
                           v1::ListFlowsResponse& response) = 0;
  // These two throw StaleCursor for a time whose flows are gone.
  virtual std::string List(const v1::ListSalesRequest& filter, const Page& page,
                           v1::ListSalesResponse& response) = 0;
  virtual std::string List(const v1::ListStockRequest& filter, const Page& page,
                           v1::ListStockResponse& response) = 0;
  virtual std::string List(const v1::ListReservationsRequest& filter, const Page& page,
                           v1::ListReservationsResponse& response) = 0;
  virtual std::string List(const v1::ListTransfersRequest& filter, const Page& page,
                           v1::ListTransfersResponse& response) = 0;
  virtual std::string List(const v1::ListWarehousesRequest& filter, const Page& page,
                           v1::ListWarehousesResponse& response) = 0;

  // Adds a page of the flows after `start`, and returns their end. Throws StaleCursor.
  virtual FeedCursor ReadFeed(const FeedStart& start, Repeated<v1::Flow>& flows) = 0;

  // False if there is no such SKU.
  virtual bool ReadBuckets(const std::string& sku, v1::GetBucketsResponse& response) = 0;
  // For these, the tables must hold every acknowledged flow. They fill in the history.
  virtual void ReadPast(CountWithHistory& count) = 0;
  virtual void ReadPast(UndoWithHistory& undo) = 0;
  // A dry run with `as_of`, which so loads nothing into Redis and holds up no order.
  virtual Outcome TryCount(const v1::CountRequest& request, Time now, Arena& arena) = 0;

  struct StockFound {
    bool warehouse_exists = false;
    std::string sku;      // One with any quantity but `sold`; empty if there is none.
    int64_t flow_id = 0;  // It has seen what the flows up to this one did.
  };
  virtual StockFound FindStock(const std::string& warehouse, Steady::time_point deadline) = 0;
};

}  // namespace inventoryd
