// Paged lists.
#include <absl/strings/escaping.h>

#include "rpc/api.h"

namespace inventoryd {
namespace {

constexpr int kDefaultPageSize = 100;
constexpr int kMaxPageSize = 1'000;
constexpr size_t kMaxTokenBytes = 640;

// A token is its cursor and a checksum of that and the filters. Filters have no maps, so their
// bytes are the same from one call to the next.
template <class Request>
std::string FiltersOf(Request request) {
  if constexpr (requires { request.page_size(); }) request.clear_page_size();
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
    Page page{kDefaultPageSize, *after, engine_.monitor().Now()};
    if constexpr (requires { request.page_size(); }) {
      if (request.page_size() != 0) page.size = std::min(request.page_size(), kMaxPageSize);
    }
    try {
      response.set_next_page_token(MakeToken(filters, reports_.List(request, page, response)));
    } catch (const StaleCursor& error) {
      return MakeRefusal(exchange.arena, v1::REASON_STALE_CURSOR, error.what());
    }
    return nullptr;
  };
  AddQuery<ListRequest, Response>(kReadRole, queries_, list);
}

void Api::AddLists() {
  AddList<v1::ListFlowsRequest, v1::ListFlowsResponse>();
  AddList<v1::ListSalesRequest, v1::ListSalesResponse>();
  AddList<v1::ListStockRequest, v1::ListStockResponse>();
  AddList<v1::ListReservationsRequest, v1::ListReservationsResponse>();
  AddList<v1::ListTransfersRequest, v1::ListTransfersResponse>();
  AddList<v1::ListWarehousesRequest, v1::ListWarehousesResponse>();
}

}  // namespace inventoryd
