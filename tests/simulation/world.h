// What is really there. Only events change it; the daemon's figures never do.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace inventoryd::test::simulation {

using Items = int64_t;
using Date = std::chrono::sys_days;

struct Place {
  std::string sku;
  std::string warehouse;
  std::string lot;

  bool operator==(const Place&) const = default;
  bool operator<(const Place& other) const {
    return std::tie(sku, warehouse, lot) < std::tie(other.sku, other.warehouse, other.lot);
  }
  std::string Name() const { return sku + "@" + warehouse + "#" + lot; }
  std::string LotName() const { return sku + "#" + lot; }
};

// Items that are gone while nobody knows. A short pick may reveal only some, hence the range.
struct Unnoticed {
  Items least = 0;
  Items most = 0;
};

struct Shelf {
  Items good = 0;
  Items aside = 0;     // in the quarantine corner
  Items held = 0;      // for baskets and lorries, whether or not the items are still there
  Items owed = 0;      // to buyers who have paid, likewise
  Items incoming = 0;  // on the waybills of lorries that are bound for here
  Unnoticed unnoticed;
  Items stowaways = 0;  // of the unnoticed: those that ride on a lorry
  int times_counted = 0;

  Items items() const { return good + aside; }
  Items promised() const { return held + owed; }
  void LoseUnnoticed(Items lost) {
    good -= lost;
    unnoticed = {unnoticed.least + lost, unnoticed.most + lost};
  }
};

// What an event does to one shelf.
struct Move {
  Place place;
  Items good = 0;
  Items aside = 0;
  Items held = 0;
  Items owed = 0;
  Items incoming = 0;
};
using Moves = std::vector<Move>;

struct Lot {
  Date expiry;  // as printed on the goods
  bool recalled = false;
  // What the books have been told so far.
  Date told_expiry;
  bool told_recalled = false;
};

// What one buyer has of one shelf.
struct Share {
  Items held = 0;
  Items owed = 0;
  Items at_home = 0;
  bool ever_shipped = false;
};

struct Order {
  std::string id;
  std::map<Place, Share> shares;
  std::map<std::string, Items> lapsed;  // by SKU
  bool lapses_tonight = false;
  bool is_gift = false;  // of sets, each of a mug and two teas from one warehouse
  // The API lets a caller leave out the request id once.
  bool shipped_without_id = false;
  bool cancelled_without_id = false;
};

struct Lorry {
  enum class Stage { kAtDock, kOnRoad, kGone };
  using Cargo = std::map<Place, Items>;  // by the shelf that it comes from

  std::string id;
  std::string destination;
  Stage stage = Stage::kAtDock;
  Cargo waybill;
  Cargo strayed;                 // written off, but it may turn up
  Cargo stowaways;               // on board, and not on the waybill
  int source_times_counted = 0;  // when the stowaways were loaded

  Place Target(const Place& source) const { return {source.sku, destination, source.lot}; }
};

struct World {
  Date today;
  std::map<Place, Shelf> shelves;
  std::map<std::string, Lot> lots;  // by Place::LotName()
  std::deque<Order> orders;
  std::deque<Lorry> lorries;

  void Apply(const Move& move) {
    Shelf& shelf = shelves[move.place];
    shelf.good += move.good;
    shelf.aside += move.aside;
    shelf.held += move.held;
    shelf.owed += move.owed;
    shelf.incoming += move.incoming;
  }
  bool Recalled(const Place& place) const { return !place.lot.empty() && LotAt(place).recalled; }
  bool ToldRecalled(const Place& place) const {
    return !place.lot.empty() && LotAt(place).told_recalled;
  }
  bool ToldUnfit(const Place& place) const {
    return ToldRecalled(place) || (!place.lot.empty() && LotAt(place).told_expiry < today);
  }
  const Lot& LotAt(const Place& place) const { return lots.at(place.LotName()); }
};

}  // namespace inventoryd::test::simulation
