// Paged lists and the flow feed.
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>

#include "rpc/api.h"

namespace inventoryd {
namespace {

constexpr int kDefaultPageSize = 100;
constexpr int kMaxPageSize = 1'000;
constexpr size_t kMaxTokenBytes = 512;

// A token is its cursor and a checksum of that and the filters. Filters have no maps, so their
// bytes are the same from one call to the next.
template <class Request>
std::string FiltersOf(Request request) {
  request.clear_page_size();
  request.clear_page_token();
  request.DiscardUnknownFields();
  return std::string(Request::descriptor()->name()) + request.SerializeAsString();
}

std::string MakeToken(const std::string& filters, const std::string& cursor) {
  if (cursor.empty()) return "";
  std::string signed_cursor = filters + cursor;
  AppendChecksum(signed_cursor);
  return absl::WebSafeBase64Escape(signed_cursor.substr(filters.size()));
}

std::optional<std::string> ReadToken(const std::string& filters, const std::string& token) {
  std::string bytes;
  if (token.empty()) return "";
  if (token.size() > kMaxTokenBytes || !absl::WebSafeBase64Unescape(token, &bytes)) return {};
  bytes.insert(0, filters);
  const std::optional<std::string_view> checked = WithoutChecksum(bytes);
  if (!checked || checked->size() <= filters.size()) return {};
  return std::string(checked->substr(filters.size()));
}

std::optional<int64_t> ReadFlowCursor(const std::string& cursor) {
  int64_t flow_id = 0;
  if (!cursor.empty() && (!absl::SimpleAtoi(cursor, &flow_id) || flow_id < 0)) return {};
  return flow_id;
}

// It holds one page at most, so a slow watcher costs no more than that.
class FlowFeed : public Feed {
 public:
  FlowFeed(const v1::WatchFlowsRequest& request, Monitor& monitor, Tables& tables, Reports& reports)
      : monitor_(monitor), tables_(tables), reports_(reports) {
    if (!request.from_now()) last_sent_ = ReadFlowCursor(request.cursor());
  }

  bool Next(Message& message) override {
    auto& response = static_cast<v1::WatchFlowsResponse&>(message);
    if (!monitor_.mysql_up()) return false;
    try {
      if (!last_sent_) {
        tables_.FlushAll();  // So that "now" is after every write that was acknowledged.
        monitor_.Refresh();
        if (!monitor_.mysql_up()) return false;
        last_sent_ = monitor_.state()->last_flow_id;
      }
      if (*last_sent_ < monitor_.state()->last_flow_id) {
        v1::ListFlowsResponse page;
        reports_.List({}, {kMaxPageSize, std::to_string(*last_sent_)}, page);
        response.mutable_flows()->Swap(page.mutable_flows());
      }
    } catch (const MysqlError&) {
      return false;  // The feed waits out an outage.
    }
    if (!response.flows().empty())
      last_sent_ = ReadFlowCursor(response.flows().rbegin()->flow_id());
    response.set_cursor(std::to_string(*last_sent_));
    return !std::exchange(greeted_, true) || !response.flows().empty();
  }

 private:
  Monitor& monitor_;
  Tables& tables_;
  Reports& reports_;
  std::optional<int64_t> last_sent_;
  bool greeted_ = false;
};

}  // namespace

template <class ListRequest, class Response>
void Api::AddList() {
  const auto list = [this](const ListRequest& request, Response& response,
                           Exchange& exchange) -> v1::Refusal* {
    const std::string filters = FiltersOf(request);
    const std::optional<std::string> after = ReadToken(filters, request.page_token());
    if (!after) {
      return MakeRefusal(exchange.arena, v1::REASON_INVALID_REQUEST,
                         "page_token did not come from a list with these filters");
    }
    const int size = request.page_size() == 0 ? kDefaultPageSize : request.page_size();
    const Page page{std::min(size, kMaxPageSize), *after, engine_.monitor().Now()};
    response.set_next_page_token(MakeToken(filters, reports_.List(request, page, response)));
    return nullptr;
  };
  AddQuery<ListRequest, Response>(kReadRole, queries_, list);
}

void Api::AddLists() {
  AddList<v1::ListFlowsRequest, v1::ListFlowsResponse>();
  AddList<v1::ListStockRequest, v1::ListStockResponse>();
  AddList<v1::ListReservationsRequest, v1::ListReservationsResponse>();
  AddList<v1::ListTransfersRequest, v1::ListTransfersResponse>();
  AddList<v1::ListWarehousesRequest, v1::ListWarehousesResponse>();

  Handler& watch = Add<v1::WatchFlowsRequest>(kReadRole);
  watch.validate = [](const Message& message) {
    const auto& request = static_cast<const v1::WatchFlowsRequest&>(message);
    return ReadFlowCursor(request.cursor()) ? Validate(request) : "cursor is not one of this feed";
  };
  watch.stream = [this](const Message& request) {
    return std::make_unique<FlowFeed>(static_cast<const v1::WatchFlowsRequest&>(request),
                                      engine_.monitor(), tables_, reports_);
  };
}

}  // namespace inventoryd
