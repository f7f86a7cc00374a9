#include "faults/history.h"

#include <array>
#include <iomanip>
#include <ostream>

namespace inventoryd::test::faults {

bool Level::Covers(const Level& level) const {
  return sku == level.sku && (warehouse.empty() || warehouse == level.warehouse) &&
         (lot.empty() || lot == level.lot);
}

Quantities& Quantities::operator+=(const Quantities& other) {
  free += other.free;
  frozen += other.frozen;
  sold += other.sold;
  incoming += other.incoming;
  unshipped += other.unshipped;
  set_aside += other.set_aside;
  return *this;
}

Quantities Quantities::operator*(int64_t factor) const {
  return {free * factor,     frozen * factor,    sold * factor,
          incoming * factor, unshipped * factor, set_aside * factor};
}

void Add(Stock& stock, const Level& level, const Quantities& delta) {
  stock[level] += delta;
  if (stock[level] == Quantities{}) stock.erase(level);
}

Quantities Total(const Stock& stock) {
  Quantities total;
  for (const auto& [level, quantities] : stock) total += quantities;
  return total;
}

Quantities AsInHistory(const std::string& sku, const Quantities& given, int64_t waiting) {
  if (sku != kPreOrderedSku) return given;
  return {.free = given.free + given.incoming - waiting,
          .frozen = given.frozen + waiting - (given.sold - given.unshipped),
          .sold = given.sold,
          .unshipped = given.sold};
}

std::string Seconds(Time time) {
  if (time == kNever) return "never";
  return Text(std::fixed, std::setprecision(4), std::chrono::duration<double>(time).count());
}

std::ostream& operator<<(std::ostream& out, const Level& level) {
  out << level.sku;
  if (!level.warehouse.empty()) out << '@' << level.warehouse;
  if (!level.lot.empty()) out << '#' << level.lot;
  return out;
}

std::ostream& operator<<(std::ostream& out, const Quantities& quantities) {
  return out << quantities.free << '/' << quantities.frozen << '/' << quantities.sold << '/'
             << quantities.incoming << '/' << quantities.unshipped << '/' << quantities.set_aside;
}

std::ostream& operator<<(std::ostream& out, const Stock& stock) {
  out << '{';
  for (const auto& [level, quantities] : stock) out << ' ' << level << '=' << quantities;
  return out << " }";
}

std::ostream& operator<<(std::ostream& out, const Request& request) {
  static constexpr std::array kNames = {
      "freeze",     "sell",          "confirm",          "release",
      "ship",       "cancel",        "reallocate",       "return",
      "receive",    "adjust",        "adjust-set-aside", "set-aside",
      "put-back",   "count",         "create-transfer",  "approve",
      "dispatch",   "dispatch-part", "arrive",           "turn-up",
      "excess",     "write-off",     "return-to-source", "cancel-transfer",
      "complete",   "purchase",      "purchase-arrives", "cancel-purchase",
      "define-kit", "update-lot",    "close-warehouse",  "delete-warehouse",
      "delete-sku", "get-stock",     "get-reservation"};
  static_assert(kNames.size() == static_cast<size_t>(Kind::kGetReservation) + 1);
  out << kNames.at(static_cast<size_t>(request.kind));
  if (!request.reference.empty()) out << ' ' << request.reference;
  if (!request.request_id.empty()) out << ':' << request.request_id;
  for (const Line& line : request.lines) {
    out << ' ' << line.level;
    if (!request.IsRead()) out << '*' << line.quantity;
    if (line.least) out << " least=" << *line.least;
  }
  if (request.ttl != Request{}.ttl) out << " ttl=" << request.ttl.count();
  if (request.expected) out << " expected=" << *request.expected;
  if (!request.to_warehouse.empty()) out << " to=" << request.to_warehouse;
  if (request.kits > 0) out << " kits=" << request.kits;
  if (request.missing) out << " missing";
  if (request.on_hand) out << " on_hand";
  return out;
}

std::ostream& operator<<(std::ostream& out, const Call& call) {
  out << Seconds(call.start) << ".." << Seconds(call.end) << " daemon " << call.daemon
      << (call.impatient ? " (impatient) " : " ") << call.request << " -> ";
  switch (call.outcome) {
    case Outcome::kDone:
      out << (call.replayed ? "replayed" : "done");
      if (call.version != 0) out << " v" << call.version;
      if (call.request.kind == Kind::kCount) out << " before=" << call.counted_before;
      return call.stock.empty() ? out : out << ' ' << call.stock;
    case Outcome::kRefused:
      return out << "refused " << call.reason << " (" << call.message << ')';
    case Outcome::kUnknown:
      return out << "unknown " << call.reason << " (" << call.message << ')';
  }
  return out;
}

std::ostream& operator<<(std::ostream& out, const Flow& flow) {
  return out << "flow " << flow.id << ' ' << flow.kind << ' ' << flow.reference << ' ' << flow.level
             << ' ' << flow.delta << " after " << flow.after;
}

std::ostream& operator<<(std::ostream& out, const History& history) {
  std::multimap<Time, std::string> lines;
  for (const Event& event : history.events) {
    lines.emplace(event.time, Text(Seconds(event.time), " *** ", event.text));
  }
  for (const Call& call : history.calls) lines.emplace(call.start, Text(call));
  out << "Times are seconds. Quantities are "
         "(available - shortfall)/frozen/sold/incoming/unshipped/set_aside.\n";
  for (const auto& [time, line] : lines) out << line << '\n';
  for (const Flow& flow : history.flows) out << flow << '\n';
  return out;
}

}  // namespace inventoryd::test::faults
