// What one schedule's callers saw, and what was read back afterwards. The checker knows nothing
// else: not the daemon's code, and not even its generated messages.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <iosfwd>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace inventoryd::test::faults {

// Since the schedule began, by the suite's monotonic clock.
using Time = std::chrono::microseconds;
inline constexpr Time kNever = Time::max();

struct Level {
  std::string sku;
  std::string warehouse;  // in a request, empty means any
  std::string lot;
  auto operator<=>(const Level&) const = default;
  bool Covers(const Level& level) const;  // as a line that may leave its warehouse or lot open
};

struct Quantities {
  int64_t free = 0;  // available less shortfall
  int64_t frozen = 0;
  int64_t sold = 0;
  int64_t incoming = 0;
  int64_t unshipped = 0;
  int64_t set_aside = 0;

  int64_t Fit() const { return free + frozen + unshipped; }  // on hand, and not set aside
  bool operator==(const Quantities&) const = default;
  Quantities& operator+=(const Quantities& other);
  Quantities operator*(int64_t factor) const;
};

// Holds no level whose quantities are all zero, so that equal stocks compare equal.
using Stock = std::map<Level, Quantities>;
void Add(Stock& stock, const Level& level, const Quantities& delta);
Quantities Total(const Stock& stock);

enum class Kind {
  kFreeze,
  kSell,  // a Freeze with `confirm`
  kConfirm,
  kRelease,
  kShip,
  kCancel,
  kReallocate,
  kReturn,  // to be set aside
  kReceive,
  kAdjust,
  kAdjustSetAside,
  kSetAside,
  kPutBack,
  kCount,
  kCreateTransfer,
  kApprove,
  kDispatch,
  kDispatchPart,
  kArrive,
  kTurnUp,  // a RECEIVE of goods that were written off
  kExcess,  // a RECEIVE of goods that were never sent
  kWriteOff,
  kReturnToSource,
  kCancelTransfer,
  kComplete,
  kPurchase,
  kPurchaseArrives,
  kCancelPurchase,
  kDefineKit,
  kUpdateLot,  // its line's quantity is the year
  kCloseWarehouse,
  kDeleteWarehouse,
  kDeleteSku,
  kGetStock,
  kGetReservation,
};

struct Line {
  Level level;
  int64_t quantity = 0;
  std::optional<int64_t> least;  // of a Freeze's only line
};

// Its orders may wait for what is on its way. The history shows that as stock, and what waits as
// held or sold: so a purchase is a delivery, and when its goods arrive, nothing may change.
inline constexpr char kPreOrderedSku[] = "console";
// Such orders are never shipped.
Quantities AsInHistory(const std::string& sku, const Quantities& given, int64_t waiting);

inline constexpr char kKitSku[] = "set";

// Requests with the same kind, reference and request id are repeats of one write.
struct Request {
  Kind kind = Kind::kGetStock;
  std::string reference;  // the reservation, transfer or request id
  // No lines on a reservation's step mean all that there is. A transfer's step lists what it should
  // move, at the source. A Count's one line has the figure, and that of a change to the catalog
  // names what changes. A Reallocate has one line, of an exact level.
  std::vector<Line> lines;
  std::string request_id;
  std::chrono::seconds ttl = std::chrono::minutes(30);
  std::optional<int64_t> expected;  // of a Count
  std::string to_warehouse;         // of a new transfer or a Reallocate
  bool missing = false;             // of a Cancel or Reallocate
  bool on_hand = false;             // a Count's figure is this, and not `unsold`
  int64_t unsent = 0;               // what a kDispatchPart should give back
  int64_t kits = 0;                 // above 0, the lines are the parts of so many

  bool IsRead() const { return kind == Kind::kGetStock || kind == Kind::kGetReservation; }
  bool IsFreeze() const { return kind == Kind::kFreeze || kind == Kind::kSell; }
  bool IsStep() const { return kind == Kind::kConfirm || kind == Kind::kRelease; }  // of held goods
  bool IsStepOfSold() const { return kind == Kind::kShip || kind == Kind::kCancel; }
  bool FitsInBatch() const { return IsFreeze() || IsStep() || IsStepOfSold(); }
  bool IsAboutReservation() const {
    return FitsInBatch() || kind == Kind::kReallocate || kind == Kind::kReturn ||
           kind == Kind::kGetReservation;
  }
};

enum class Outcome { kDone, kRefused, kUnknown };

// One attempt. Each operation of a Batch is a call of its own.
struct Call {
  Request request;
  Time start{};
  Time end{};
  Outcome outcome = Outcome::kUnknown;
  std::string reason;          // of a refusal, or else the status code
  Stock stock;                 // what GetStock showed, or the reservation's part of it
  int64_t version = 0;         // of the reservation
  int64_t counted_before = 0;  // the figure that a Count replaced
  bool replayed = false;
  int daemon = 0;
  bool impatient = false;  // its deadline was so short that a daemon may miss it or shed it
  std::string message;
};

struct Flow {
  std::string id;
  std::string kind;
  std::string reference;
  Level level;
  Quantities delta;
  Quantities after;
  bool operator==(const Flow&) const = default;
};

// A flow that WatchFlows delivered, so it was committed by then.
struct Sighting {
  Flow flow;
  Time time{};
};

// A span in which calls may fail, because MySQL or the daemon called was out of order.
struct Excuse {
  Time start{};
  Time end{};
  std::optional<int> daemon;  // unset: all
};

// A span in which MySQL certainly answered nobody.
struct Outage {
  Time start{};
  Time end{};
};

struct Event {
  Time time{};
  std::string text;
};

struct History {
  // With one unit the flow log is the order in which writes took effect. With more it only puts
  // causes before their effects.
  bool single_unit = true;
  std::vector<Call> calls;
  std::vector<Excuse> excuses;
  std::vector<Outage> outages;
  std::vector<Event> events;  // for the reader alone
  std::vector<Sighting> sightings;

  // Read back once all faults were healed and the daemons were idle.
  std::vector<Flow> flows;
  std::vector<Stock> daemon_stocks;
  std::map<std::string, Stock> tables;        // by name
  Stock totals_table;                         // without lots
  std::map<std::string, Stock> reservations;  // by id
  std::vector<std::string> reconcile_differences;
};

std::ostream& operator<<(std::ostream& out, const Level& level);
std::ostream& operator<<(std::ostream& out, const Quantities& quantities);
std::ostream& operator<<(std::ostream& out, const Stock& stock);
std::ostream& operator<<(std::ostream& out, const Request& request);
std::ostream& operator<<(std::ostream& out, const Call& call);
std::ostream& operator<<(std::ostream& out, const Flow& flow);
// Calls and events in the order of their start, and then the flow log; one a line.
std::ostream& operator<<(std::ostream& out, const History& history);

std::string Seconds(Time time);

template <typename... Parts>
std::string Text(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return out.str();
}

}  // namespace inventoryd::test::faults
