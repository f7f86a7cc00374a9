// WatchFlows.
#include <charconv>

#include "rpc/api.h"

namespace inventoryd {
namespace {

// The flow's id, a point, and the check in hexadecimal.
std::string CursorText(const FeedCursor& cursor) {
  return std::format("{}.{:x}", cursor.flow_id, cursor.check.value_or(0));
}

template <class Number>
bool ParseWhole(std::string_view text, int base, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  return error == std::errc() && end == text.data() + text.size();
}

std::optional<FeedStart> ParseCursor(std::string_view text) {
  if (text.empty()) return FeedEnd::kFirst;
  FeedCursor cursor;
  const size_t point = text.find('.');
  if (!ParseWhole(text.substr(0, point), 10, cursor.flow_id) || cursor.flow_id < 0 ||
      (point != text.npos && !ParseWhole(text.substr(point + 1), 16, cursor.check.emplace()))) {
    return std::nullopt;
  }
  return cursor;
}

// It holds one page at most, so a slow watcher costs no more than that.
class FlowFeed : public Feed {
 public:
  FlowFeed(FeedStart start, Monitor& monitor, Flush& flush, Reports& reports)
      : monitor_(monitor), flush_(flush), reports_(reports), next_(start) {}

  bool Next(Message& message) override {
    auto& response = static_cast<v1::WatchFlowsResponse&>(message);
    const std::shared_ptr<const StoreState> state = monitor_.state();
    if (!monitor_.mysql_up() || IsUpToDate(*state)) return false;
    try {
      // So that "now" is after every write that was acknowledged.
      if (IsFromNow(next_)) flush_.All();
      next_ = reports_.ReadFeed(next_, *response.mutable_flows());
    } catch (const MysqlError&) {
      return false;  // The feed waits out an outage.
    } catch (const StaleCursor& cause) {
      throw StaleCursor(std::format(
          "{}. To resynchronise, discard what was built from this feed and watch with an empty "
          "cursor: its flows add up to today's stock",
          cause.what()));
    }
    response.set_cursor(CursorText(std::get<FeedCursor>(next_)));
    const bool greets = std::exchange(term_, state->term()) == 0;
    return greets || !response.flows().empty();
  }

 private:
  bool IsUpToDate(const StoreState& state) const {
    return term_ != 0 && term_ == state.term() &&
           std::get<FeedCursor>(next_).flow_id >= state.last_flow_id;
  }

  Monitor& monitor_;
  Flush& flush_;
  Reports& reports_;
  FeedStart next_;
  int64_t term_ = 0;  // In which the cursor was last checked.
};

}  // namespace

void Api::AddFlowFeed() {
  Handler& watch = Add<v1::WatchFlowsRequest>(kReadRole);
  watch.validate = [](const Message& message) {
    const auto& request = static_cast<const v1::WatchFlowsRequest&>(message);
    return ParseCursor(request.cursor()) ? Validate(request) : "cursor is not one of this feed";
  };
  watch.stream = [this](const Message& message) {
    const auto& request = static_cast<const v1::WatchFlowsRequest&>(message);
    return std::make_unique<FlowFeed>(
        request.from_now() ? FeedEnd::kLast : ParseCursor(request.cursor()).value(),
        engine_.monitor(), *database_.flush, reports_);
  };
}

}  // namespace inventoryd
