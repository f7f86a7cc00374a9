#include "scenarios/shorthand.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/time/clock.h>

#include <atomic>
#include <latch>
#include <mutex>
#include <thread>

namespace inventoryd::test {
namespace {

std::string OrTheException(const std::function<std::string(int)>& task, int number) {
  try {
    return task(number);
  } catch (const std::exception& error) {
    return error.what();
  }
}

// Removes `mark` and all after it from `text`, and returns what followed the mark.
std::string CutAt(std::string& text, char mark) {
  const size_t at = text.find(mark);
  if (at == std::string::npos) return "";
  std::string tail = text.substr(at + 1);
  text.resize(at);
  return tail;
}

std::string Marked(Text mark, Text value) { return value.empty() ? "" : mark + value; }

std::string Figure(Text name, int64_t value) {
  return value == 0 ? "" : absl::StrCat(" ", name, "=", value);
}

std::string StateName(Text enum_name) { return enum_name.substr(enum_name.find('_') + 1); }

}  // namespace

std::string Verdict(const api::Result& result) {
  if (result.has_refusal()) return ReasonName(result.refusal().reason());
  return result.replayed() ? "REPLAYED" : "OK";
}

Tally AtOnce(int count, const std::function<std::string(int)>& task) {
  Names results(count);
  {
    std::latch ready(count);
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) {
      threads.emplace_back([&, i] {
        ready.arrive_and_wait();
        results[i] = OrTheException(task, i);
      });
    }
  }
  Tally tally;
  for (const std::string& result : results) ++tally[result];
  return tally;
}

struct Traffic::State {
  std::function<std::string(int)> step;
  std::atomic<int> started = 0;
  std::atomic<int> finished = 0;
  std::mutex mutex;
  Tally tally;
  std::vector<std::jthread> threads;
};

Traffic::Traffic(std::function<std::string(int)> step) : state_(std::make_unique<State>()) {
  state_->step = std::move(step);
  for (int i = 0; i < 4; ++i) {
    state_->threads.emplace_back([&state = *state_](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const std::string result = OrTheException(state.step, state.started++);
        std::this_thread::sleep_for(Duration(2));  // leaves processor time for the servers
        const std::lock_guard lock(state.mutex);
        ++state.tally[result];
        ++state.finished;
      }
    });
  }
}

Traffic::~Traffic() = default;

void Traffic::AwaitSteps(int more) const {
  const int goal = state_->finished + more;
  Await("traffic", [&] { return state_->finished >= goal; });
}

Tally Traffic::Stop() {
  for (std::jthread& thread : state_->threads) thread.request_stop();
  state_->threads.clear();
  return state_->tally;
}

std::string Numbered(Text stem, int64_t number) { return absl::StrCat(stem, number); }

std::string Day(int days_from_today) {
  return absl::FormatTime("%Y-%m-%d", absl::Now() + absl::Hours(24 * days_from_today),
                          absl::UTCTimeZone());
}

std::string TimeFromNow(std::chrono::seconds offset) {
  const timespec time = absl::ToTimespec(absl::Now() + absl::FromChrono(offset));
  return absl::StrCat("{ seconds: ", time.tv_sec, " nanos: ", time.tv_nsec, " }");
}

std::string Moment() { return "{ " + Instant().ShortDebugString() + " }"; }

double SecondsUntil(const google::protobuf::Timestamp& time) {
  return absl::ToDoubleSeconds(absl::FromUnixSeconds(time.seconds()) +
                               absl::Nanoseconds(time.nanos()) - absl::Now());
}

testing::AssertionResult Mentions(Text text, Text part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess() << text;
  return testing::AssertionFailure() << '"' << part << "\" is not in: " << text;
}

Spot ParsePlace(Text place) {
  Spot spot{.sku = place};
  spot.lot_expiry = CutAt(spot.sku, '/');
  spot.lot = CutAt(spot.sku, '#');
  spot.warehouse = CutAt(spot.sku, '@');
  return spot;
}

std::string Lines(Text lines, Text figure, Text usual_warehouse) {
  std::string text;
  for (std::string line : Names(absl::StrSplit(lines, ", ", absl::SkipEmpty()))) {
    std::string number = CutAt(line, ' ');
    if (const size_t dots = number.find(".."); dots != std::string::npos)
      number = number.substr(dots + 2) + " min_quantity: " + number.substr(0, dots);
    const Spot spot = ParsePlace(line);
    absl::StrAppend(&text, " lines { sku: '", spot.sku, "' warehouse: '",
                    spot.warehouse.empty() ? usual_warehouse : spot.warehouse, "' lot: '", spot.lot,
                    spot.lot_expiry.empty() ? "" : "' lot_expiry: '", spot.lot_expiry, "' ", figure,
                    ": ", number, " } ");
  }
  return text;
}

std::string Show(const api::Quantities& quantities) {
  return absl::StrCat(
      quantities.available(), "/", quantities.frozen(), "/", quantities.sold(),
      Figure("incoming", quantities.incoming()), Figure("shortfall", quantities.shortfall()),
      Figure("set_aside", quantities.set_aside()), Figure("waiting", quantities.waiting()));
}

std::string Show(const api::Reservation& reservation) {
  Names parts;
  for (const api::Allocation& part : reservation.allocations()) {
    parts.push_back(absl::StrCat(
        part.kit().empty() ? "" : part.kit() + "/", part.sku(), "@", part.warehouse(),
        Marked("#", part.lot()), Figure("frozen", part.frozen()), Figure("sold", part.sold()),
        Figure("released", part.released()), Figure("expired", part.expired()),
        Figure("shipped", part.shipped()), Figure("returned", part.returned()),
        Figure("cancelled", part.cancelled()), Figure("waiting", part.waiting())));
  }
  return StateName(api::Reservation::State_Name(reservation.state())) +
         Marked(": ", absl::StrJoin(parts, ", "));
}

std::string Show(const api::Transfer& transfer) {
  Names parts;
  for (const api::TransferLine& line : transfer.lines()) {
    parts.push_back(absl::StrCat(line.sku(), Marked("#", line.lot()), " ", line.quantity(),
                                 Figure("received", line.received()), Figure("lost", line.lost()),
                                 Figure("returned", line.returned()),
                                 Figure("unsent", line.unsent()), Figure("excess", line.excess())));
  }
  return StateName(api::Transfer::State_Name(transfer.state())) +
         Marked(": ", absl::StrJoin(parts, ", "));
}

}  // namespace inventoryd::test
