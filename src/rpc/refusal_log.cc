#include "rpc/refusal_log.h"

#include <spdlog/spdlog.h>

#include "domain/validate.h"
#include "rpc/call_stats.h"

namespace inventoryd {
namespace {

constexpr int kRefusalLinesPerSecond = 20;

// An invalid one may have any length.
std::string_view LoggedId(std::string_view id) { return IdFault(id) == nullptr ? id : "?"; }

}  // namespace

std::optional<int64_t> RefusalLog::TakeTurn() {
  const Steady::time_point now = Steady::now();
  const std::lock_guard lock(mutex_);
  if (now - second_ >= std::chrono::seconds(1)) {
    second_ = now;
    lines_ = 0;
  }
  if (lines_ == kRefusalLinesPerSecond) {
    ++left_out_;
    return std::nullopt;
  }
  ++lines_;
  return std::exchange(left_out_, 0);
}

template <class Given>
void RefusalLog::AddIfOf(const Request& request, const v1::Refusal& refusal,
                         std::string_view actor) {
  const Given* given = request.As<Given>();
  const std::optional<int64_t> left_out = given != nullptr ? TakeTurn() : std::nullopt;
  if (!left_out) return;
  if (*left_out > 0) spdlog::info("{} more refusals were not logged", *left_out);
  std::string_view method = Given::descriptor()->name();
  method.remove_suffix(std::string_view("Request").size());
  // Such a write may still have taken effect.
  const char* verb = refusal.reason() == v1::REASON_UNAVAILABLE ? "gave up on" : "refused";
  std::string line = std::format("{} {} of {}", verb, method, LoggedId(given->reservation_id()));
  if constexpr (requires { given->order_id(); }) {
    if (!given->order_id().empty()) line += std::format(", order {}", LoggedId(given->order_id()));
  }
  if (!actor.empty()) line += std::format(", from {}", actor);
  line += ": " + ReasonName(refusal.reason());
  // That message names the buyer, who could not be erased from a log.
  if (refusal.reason() != v1::REASON_BUYER_LIMIT) line += ": " + refusal.message();
  spdlog::info("{}", line);
}

void RefusalLog::Add(const Request& request, const v1::Refusal& refusal, std::string_view actor) {
  const auto add = [&]<class Given>(const OperationKind<Given>& kind) {
    if constexpr (requires(Given& it) {
                    it.reservation_id();
                    it.GetDescriptor();
                  }) {
      if (kind.sender == Sender::kOrders) AddIfOf<Given>(request, refusal, actor);
    }
  };
  std::apply([&](const auto&... kind) { (add(kind), ...); }, kOperations);
}

}  // namespace inventoryd
