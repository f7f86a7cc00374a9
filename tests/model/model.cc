// What the rules share: refusals, repeats, and what is on sale.
#include "model/model.h"

#include <algorithm>
#include <tuple>

namespace inventoryd::test::model {
namespace {

using google::protobuf::Message;

std::string ScopedId(const Message& request) {
  std::string id(request.GetTypeName());
  for (const char* name : {"reservation_id", "transfer_id", "request_id"}) {
    if (const auto* field = request.GetDescriptor()->FindFieldByName(name)) {
      id += "/" + request.GetReflection()->GetString(request, field);
    }
  }
  return id;
}

// The request without what is not content: `ttl`, `retake`, and the order and splitting of lines.
std::string Content(const Message& request) {
  const std::unique_ptr<Message> rest(request.New());
  rest->CopyFrom(request);
  const auto& access = *request.GetReflection();
  std::map<std::string, int64_t> lines;
  if (const auto* field = request.GetDescriptor()->FindFieldByName("lines")) {
    for (int i = 0; i < access.FieldSize(request, field); ++i) {
      Message& line = *access.MutableRepeatedMessage(rest.get(), field, i);
      int64_t quantity = 0;
      if (const auto* number = line.GetDescriptor()->FindFieldByName("quantity")) {
        quantity = line.GetReflection()->GetInt64(line, number);
        line.GetReflection()->ClearField(&line, number);
      }
      lines[line.SerializeAsString()] += quantity;
    }
  }
  for (const char* name : {"lines", "ttl", "retake"}) {
    if (const auto* field = request.GetDescriptor()->FindFieldByName(name)) {
      access.ClearField(rest.get(), field);
    }
  }
  std::string content = rest->SerializeAsString();
  for (const auto& [line, quantity] : lines) content += "\n" + line + std::to_string(quantity);
  return content;
}

}  // namespace

void Require(bool holds, const std::string& rule) {
  if (!holds) throw Mismatch("broken rule: " + rule);
}

void Ruling::MustRefuse(bool condition, api::Reason reason) {
  must_refuse_ |= condition;
  MayRefuse(condition, reason);
}

void Ruling::MayRefuse(bool condition, api::Reason reason) {
  if (condition) allowed_.insert(reason);
}

bool Ruling::Allows(const Outcome& outcome) const {
  return outcome.ok() ? !must_refuse_ : allowed_.contains(outcome.reason());
}

bool Ruling::Admits(const Outcome& outcome) const {
  std::string answers = must_refuse_ ? "" : " OK";
  for (const api::Reason reason : allowed_) answers += " " + ReasonName(reason);
  Require(Allows(outcome), "the answer is one of" + answers);
  return outcome.ok();
}

bool Model::Repeats(const Message& request, const Outcome& outcome, bool replayed) const {
  const auto earlier = contents_.find(ScopedId(request));
  if (earlier == contents_.end()) return false;
  Ruling ruling;
  ruling.MustRefuse(earlier->second != Content(request), api::REASON_ID_REUSED);
  if (ruling.Admits(outcome)) Require(replayed, "a repeat says so");
  return true;
}

void Model::Remember(const Message& request) { contents_[ScopedId(request)] = Content(request); }

bool Model::RepeatsStep(const Message& request, bool has_work, const Outcome& outcome,
                        bool replayed) const {
  const std::string id = ScopedId(request);
  if (!id.ends_with('/')) {
    return Repeats(request, outcome, replayed) || (idle_steps_.contains(id) && replayed);
  }
  if (!has_work) return false;
  const bool refused = outcome.reason() == api::REASON_INVALID_REQUEST;
  Require(refused || !contents_.contains(id), "a second step of everything needs a request_id");
  return refused && (contents_.contains(id) || idle_steps_.contains(id));
}

void Model::RememberStep(const Message& request, bool had_work) {
  if (had_work) return Remember(request);
  idle_steps_.insert(ScopedId(request));
}

Lot Model::LotOf(const Place& place) const {
  const auto found = world_.lots.find({place.sku, "", place.lot});
  return found == world_.lots.end() ? Lot{} : found->second;
}

bool Model::Expired(const Place& place) const {
  const std::string expiry = LotOf(place).expiry;
  return !expiry.empty() && expiry < today_;
}

bool Model::Closed(const std::string& warehouse) const {
  return world_.warehouses.contains(warehouse) && world_.warehouses.at(warehouse).closed();
}

Level Model::LevelAt(const Place& place) const {
  return world_.levels.contains(place) ? world_.levels.at(place) : Level{};
}

int64_t Model::Available(const Place& place) const {
  return std::max<int64_t>(LevelAt(place).free, 0);
}

void Model::MustExist(const Place& place, Ruling& ruling) const {
  ruling.MustRefuse(!place.sku.empty() && !world_.skus.contains(place.sku),
                    api::REASON_UNKNOWN_SKU);
  ruling.MustRefuse(!place.warehouse.empty() && !world_.warehouses.contains(place.warehouse),
                    api::REASON_UNKNOWN_WAREHOUSE);
}

std::vector<std::string> Model::Ranked(const api::FreezeRequest& terms) const {
  std::vector<std::string> ranked;
  ranked.reserve(world_.warehouses.size());
  for (const auto& [id, warehouse] : world_.warehouses) ranked.push_back(id);
  std::ranges::sort(ranked, {}, [&](const std::string& id) {
    return std::tuple(world_.warehouses.at(id).last_resort(),
                      std::ranges::find(terms.warehouses(), id) - terms.warehouses().begin(),
                      world_.warehouses.at(id).priority(), id);
  });
  return ranked;
}

std::vector<Place> Model::TakingOrder(const std::vector<std::string>& ranked) const {
  std::vector<Place> order;
  order.reserve(world_.levels.size());
  for (const auto& [place, level] : world_.levels) order.push_back(place);
  std::ranges::sort(order, {}, [&](const Place& place) {
    const std::string expiry = LotOf(place).expiry;
    return std::tuple(std::ranges::find(ranked, place.warehouse) - ranked.begin(), expiry.empty(),
                      expiry, place.lot);
  });
  return order;
}

Supply Model::OnSale(const api::FreezeRequest& terms) const {
  Supply supply;
  for (const auto& [id, warehouse] : world_.warehouses) {
    const bool apart = warehouse.kind() == api::Warehouse::KIND_CONSOLIDATION ||
                       warehouse.kind() == api::Warehouse::KIND_STORE;
    const bool listed = std::ranges::count(terms.warehouses(), id) > 0;
    if (warehouse.last_resort()) supply.last_resorts.insert(id);
    if (apart) supply.uncapped.insert(id);
    if (terms.warehouses().empty() ? apart : !listed) supply.only_if_named.insert(id);
  }
  for (const auto& [sku, policy] : world_.skus) supply.cap[sku] = -policy.safety_stock();
  for (const auto& [place, level] : world_.levels) {
    const int64_t amount = level.free - world_.warehouses.at(place.warehouse).buffer();
    if (amount <= 0 || LotOf(place).blocked || Expired(place) || Closed(place.warehouse)) continue;
    supply.levels[place] = amount;
    const std::string expiry = LotOf(place).expiry;
    if (world_.skus.at(place.sku).min_shelf_days() > 0 && !expiry.empty() && expiry < kLongDated)
      supply.short_dated.insert(place);
    if (supply.IsCapped(place)) supply.cap[place.sku] += amount;
  }
  for (auto& [sku, cap] : supply.cap) cap = std::max<int64_t>(cap, 0);
  return supply;
}

void Model::RuleOnShortage(bool certain, bool possible, const Amounts& lines,
                           Ruling& ruling) const {
  ruling.MustRefuse(certain, api::REASON_INSUFFICIENT_STOCK);
  ruling.MayRefuse(possible, api::REASON_INSUFFICIENT_STOCK);
  for (const auto& [line, quantity] : lines) {
    MustExist(line, ruling);
    ruling.MayRefuse(LotOf(line).blocked, api::REASON_LOT_BLOCKED);
  }
}

Supply Model::RuleOnUnblocked(const Amounts& lines, const Amounts& source, Ruling& ruling,
                              const Amounts& named) const {
  Supply unblocked{source};
  std::erase_if(unblocked.levels, [&](const auto& entry) {
    const Place& level = entry.first;
    return LotOf(level).blocked && !named.contains({level.sku, "", level.lot});
  });
  ruling.MustRefuse(!CanFill(lines, {source}), api::REASON_EXCEEDS_RESERVATION);
  for (const auto& [line, quantity] : lines) {
    // Lines of one SKU are served in turn, so an early one may take what a later one needed.
    const bool in_doubt = !CanFill(lines, unblocked) || OfSku(lines, line.sku).size() > 1;
    ruling.MayRefuse(in_doubt && Total(source, line) != Total(unblocked.levels, line),
                     api::REASON_LOT_BLOCKED);
  }
  return unblocked;
}

void Model::RuleOnPresence(const Amounts& goods, Ruling& ruling) const {
  for (const auto& [place, amount] : goods) {
    ruling.MustRefuse(LevelAt(place).Fit() < amount, api::REASON_INSUFFICIENT_STOCK);
  }
}

}  // namespace inventoryd::test::model
