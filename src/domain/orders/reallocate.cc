// Reallocate: serving an order from other levels, without selling it again.
#include <map>

#include "domain/catalog/kits.h"
#include "domain/orders/kit_lines.h"
#include "domain/orders/reservation_edit.h"
#include "domain/rules.h"

namespace inventoryd {
namespace {

int64_t MovableOf(const v1::Allocation& it) { return it.frozen() + it.unshipped(); }

class Reallocation {
 public:
  Reallocation(Tx& tx, const v1::ReallocateRequest& request, ReservationEdit& edit)
      : tx_(tx),
        request_(request),
        edit_(edit),
        target_{.warehouse = request.to_warehouse(), .lot = request.to_lot()} {}

  v1::Refusal* Run(const Needs& needs) {
    if (v1::Refusal* refusal = ChooseWhatLeaves(needs)) return refusal;
    Amounts sold = SoldOf(named_.taken);
    KeepKitsWhole(needs, sold);
    Leave(named_.taken, sold, request_.missing());
    if (levels_.empty()) {
      return Refuse(tx_, v1::REASON_EXCEEDS_RESERVATION,
                    "{} has nothing held or unshipped that is not where it should go",
                    Describe(edit_.key()));
    }
    if (!moving_.empty()) PlanKits();
    Picks picks;
    if (v1::Refusal* refusal = FindNewLevels(picks)) return refusal;
    Arrive(picks);
    return nullptr;
  }

 private:
  using Amounts = decltype(Shares::taken);            // By allocation.
  using Parts = std::map<std::string_view, int64_t>;  // By SKU.
  // The kits of one kind in one warehouse that are sold, or those that are held.
  struct Group {
    std::string_view kit;
    std::string_view warehouse;
    bool is_sold;
    std::tuple<std::string_view, std::string_view, bool> key() const {
      return {kit, warehouse, is_sold};
    }
    bool operator<(const Group& other) const { return key() < other.key(); }
  };
  static Group GroupOf(const v1::Allocation& it, bool is_sold) {
    return {it.kit(), it.warehouse(), is_sold};
  }

  bool IsAtTarget(const v1::Allocation& it) const {
    return (!target_.warehouse.empty() || !target_.lot.empty()) &&
           target_.Accepts(it.warehouse(), it.lot());
  }

  v1::Refusal* ChooseWhatLeaves(const Needs& needs) {
    constexpr int kAfterAllOthers = kBlocked + 2;
    edit_.AllowParts();
    named_ = edit_.ShareFromLast(needs, MovableOf, [&](const v1::Allocation& it) {
      const int rank = request_.missing() && it.waiting() > 0 ? 1 : -UnfitnessOf(tx_, it);
      return rank + (IsAtTarget(it) ? kAfterAllOthers : 0);
    });
    if (named_.unmet != nullptr) return edit_.RefuseExcess(named_, "held or unshipped");
    if (request_.missing() && named_.unclear != nullptr) return edit_.RefuseUnclear(named_);
    const bool stays = needs.empty() || (!target_.warehouse.empty() && !target_.lot.empty());
    for (int index = 0; stays && index < std::ssize(named_.taken); ++index) {
      if (IsAtTarget(edit_.reservation().allocations(index))) named_.taken[index] = 0;
    }
    return nullptr;
  }

  Amounts SoldOf(Amounts taken) {
    for (int index = 0; int64_t& it : taken)
      it = std::min(it, edit_.reservation().allocations(index++).unshipped());
    return taken;
  }

  // Of the kits that a line names, each is held or sold with all its parts, whatever their lots.
  void KeepKitsWhole(const Needs& needs, Amounts& sold) {
    const auto& all = edit_.reservation().allocations();
    std::map<Group, Parts> leaving;
    std::map<Group, std::vector<int>> members;
    for (int index = 0; index < all.size(); ++index) {
      const v1::Allocation& it = all[index];
      if (it.kit().empty() || EqualRun(needs, std::string_view(it.kit()), &Need::sku).empty())
        continue;
      leaving[GroupOf(it, true)][it.sku()] += sold[index];
      leaving[GroupOf(it, false)][it.sku()] += named_.taken[index] - sold[index];
      members[GroupOf(it, true)].push_back(index);
    }
    for (const auto& [group, indexes] : members) {
      const v1::Kit& kit = KitOf(group.kit);
      Parts& of_sold = leaving[group];
      Parts& of_held = leaving[{group.kit, group.warehouse, false}];
      Parts both = of_sold;
      for (const auto& [sku, quantity] : of_held) both[sku] += quantity;
      if (IsWhole(kit, of_held) || !IsWhole(kit, both)) continue;

      Parts unshipped;
      for (const int index : indexes) unshipped[all[index].sku()] += all[index].unshipped();
      const int64_t count = KitsOf(kit, both);
      int64_t sold_count = count;
      for (const v1::Component& it : kit.components())
        sold_count = std::min(sold_count, unshipped[it.sku()] / it.quantity());
      for (const v1::Component& it : kit.components()) {
        of_sold[it.sku()] = sold_count * it.quantity();
        of_held[it.sku()] = (count - sold_count) * it.quantity();
      }
      std::vector<int> chosen_first = indexes;
      std::ranges::stable_sort(chosen_first, {}, [&](int it) { return named_.taken[it] == 0; });
      for (const int index : chosen_first) {
        const v1::Allocation& it = all[index];
        const int64_t held = std::min(it.frozen(), of_held[it.sku()]);
        of_held[it.sku()] -= held;
        of_sold[it.sku()] -= sold[index] = std::min(it.unshipped(), of_sold[it.sku()]);
        named_.taken[index] = held + sold[index];
      }
    }
  }

  void Leave(const Amounts& taken, const Amounts& of_sold, bool missing) {
    for (int index = 0; index < std::ssize(taken); ++index) {
      if (taken[index] == 0) continue;
      v1::Allocation& from = *edit_.reservation().mutable_allocations(index);
      levels_.insert(from.waiting() > 0 ? WaitingListKey(from.sku(), from.warehouse())
                                        : LevelOf(from));
      const int64_t sold = of_sold[index];
      const int64_t held = taken[index] - sold;
      from.set_sold(from.sold() - sold);
      edit_.Withdraw(stored::FLOW_KIND_REALLOCATE, from, held, sold, missing);
      sold_[from.kit()][from.sku()] += sold;
      if (from.kit().empty()) {
        loose_.push_back({from.sku(), from.warehouse(), target_.lot, taken[index]});
        continue;
      }
      if (sold > 0) moving_[GroupOf(from, true)][from.sku()] += sold;
      if (held > 0) moving_[GroupOf(from, false)][from.sku()] += held;
    }
  }

  const v1::Kit& KitOf(std::string_view sku) {
    return edit_.reservation().kits(FindKit(edit_.reservation(), sku));
  }

  // How many kits the parts come from.
  static int64_t KitsOf(const v1::Kit& kit, Parts parts) {
    int64_t count = 0;
    for (const v1::Component& it : kit.components())
      count = std::max(count, (parts[it.sku()] + it.quantity() - 1) / it.quantity());
    return count;
  }

  static bool IsWhole(const v1::Kit& kit, Parts parts) {
    const int64_t count = KitsOf(kit, parts);
    return std::ranges::all_of(
        kit.components(), [&](auto& it) { return parts[it.sku()] == Times(count, it.quantity()); });
  }

  // As so many kits if they are whole, and otherwise as one lot of parts that stay together.
  KitNeed NeedFor(const v1::Kit& kit, const Parts& parts, std::string_view warehouse) {
    KitNeed need{{kit.sku(), warehouse, {}, IsWhole(kit, parts) ? KitsOf(kit, parts) : 1}};
    for (const auto& [sku, quantity] : parts) {
      const bool has_lot = Exists(GetLot(tx_, sku, target_.lot)) || parts.size() == 1;
      need.parts.push_back(
          {sku, {}, has_lot ? target_.lot : std::string_view(), quantity / need.line.quantity});
    }
    return need;
  }

  // What is left of the parts when so many kits have gone.
  static Parts Without(const v1::Kit& kit, Parts parts, int64_t count) {
    for (const v1::Component& it : kit.components()) {
      int64_t& left = parts[it.sku()];
      left -= Times(count, it.quantity());
      if (left <= 0) parts.erase(it.sku());
    }
    return parts;
  }

  // Beside those that stay already, or the last of them if they are many.
  bool CanStay(const Group& group, const Parts& parts) {
    constexpr ptrdiff_t kRivals = 32;
    if (!target_.warehouse.empty() && target_.warehouse != group.warehouse) return false;
    std::vector<KitNeed> kits(kits_.end() - std::min(std::ssize(kits_), kRivals), kits_.end());
    kits.push_back(NeedFor(KitOf(group.kit), parts, group.warehouse));
    AllocationTerms terms = TermsFor(stored::Reservation::default_instance());
    terms.kits = kits;
    terms.allow_incoming = false;
    Picks picks;
    return Allocate(tx_, {}, terms, picks) == nullptr;
  }

  // A kit's parts are replaced where it stands if they can be. Otherwise all of it moves.
  void PlanKits() {
    std::map<Group, Parts> companions;
    for (auto& [group, parts] : moving_) {
      const v1::Kit& kit = KitOf(group.kit);
      int64_t count = KitsOf(kit, parts);  // So many must move at most.
      for (int64_t least = 0, fewer = 0; least < count; fewer = (least + count) / 2)
        CanStay(group, Without(kit, parts, fewer)) ? count = fewer : least = fewer + 1;
      Parts& staying = staying_[group] = Without(kit, parts, count);
      if (!staying.empty()) kits_.push_back(NeedFor(kit, staying, group.warehouse));
      for (const auto& [sku, quantity] : staying) {
        parts[sku] -= quantity;
        if (parts[sku] == 0) parts.erase(sku);
        if (group.is_sold) sold_[group.kit][sku] -= quantity;
      }
      for (const v1::Component& it : kit.components()) {
        const int64_t gone = parts.contains(it.sku()) ? parts[it.sku()] : 0;
        companions[group][it.sku()] = Times(count, it.quantity()) - gone;
      }
    }
    const auto& all = edit_.reservation().allocations();
    Amounts taken(all.size());
    Amounts sold(all.size());
    for (int index = all.size() - 1; index >= 0; --index) {
      const v1::Allocation& it = all[index];
      int64_t& of_sold = companions[GroupOf(it, true)][it.sku()];
      int64_t& of_held = companions[GroupOf(it, false)][it.sku()];
      of_sold -= sold[index] = std::min(it.unshipped(), of_sold);
      of_held -= taken[index] = std::min(it.frozen(), of_held);
      taken[index] += sold[index];
    }
    Leave(taken, sold, /*missing=*/false);
    for (const auto& [group, parts] : moving_) {
      if (!parts.empty()) kits_.push_back(NeedFor(KitOf(group.kit), parts, target_.warehouse));
    }
  }

  AllocationTerms TermsFor(const stored::Reservation& rules) {
    return {.warehouses = rules.warehouses(),
            .no_split = rules.no_split(),
            .allow_incoming = edit_.record().allow_incoming(),
            .reservation = edit_.reservation(),
            .replaced = &levels_,
            .kits = kits_};
  }

  v1::Refusal* FindNewLevels(Picks& picks) {
    const bool named = !target_.warehouse.empty();
    const AllocationTerms terms =
        TermsFor(named ? stored::Reservation::default_instance() : edit_.record());
    Merge(loose_);
    if (!named && !target_.lot.empty() && Allocate(tx_, loose_, terms, picks) == nullptr)
      return nullptr;
    for (Need& need : loose_) need.warehouse = target_.warehouse;
    Merge(loose_);
    return Allocate(tx_, loose_, terms, picks);
  }

  void Arrive(Picks& picks) {
    // So that the sold parts of a kit come to stand together.
    std::ranges::stable_sort(picks, {}, [](const Pick& it) {
      return it.kit.empty() ? std::string_view() : it.warehouse;
    });
    for (const Pick& pick : picks) {
      int64_t rest = pick.quantity;
      const auto share_of = [&](Parts& parts) {
        const int64_t share = std::min(rest, parts[pick.sku]);
        parts[pick.sku] -= share;
        rest -= share;
        return share;
      };
      const int64_t sold = share_of(staying_[{pick.kit, pick.warehouse, true}]);
      share_of(staying_[{pick.kit, pick.warehouse, false}]);
      edit_.Take(stored::FLOW_KIND_REALLOCATE, pick, sold + share_of(sold_[pick.kit]));
    }
    const auto& allocations = edit_.reservation().allocations();
    const auto is_elsewhere = [&](const v1::Allocation& it) {
      return it.warehouse() != picks.front().warehouse && it.frozen() + it.sold() > it.cancelled();
    };
    if (std::ranges::any_of(allocations, is_elsewhere)) edit_.record().clear_no_split();
  }

  Tx& tx_;
  const v1::ReallocateRequest& request_;
  ReservationEdit& edit_;
  const Need target_;
  Shares named_;

  // What has left its levels, and awaits new ones.
  TextSet levels_;
  Needs loose_;                     // In the warehouses that they left.
  std::map<Group, Parts> staying_;  // These find others where they were.
  std::map<Group, Parts> moving_;
  std::vector<KitNeed> kits_;
  std::map<std::string_view, Parts> sold_;  // By kit, of what does not stay. The rest is held.
};

}  // namespace

Outcome Reallocate(Tx& tx, const v1::ReallocateRequest& request) {
  ReservationEdit edit(tx, request.reservation_id());
  if (!edit.existed()) return edit.RefuseUnknown();
  const Needs needs = MergeLines(request.lines());
  Fingerprint content;
  content.Add(needs).Add(request.to_warehouse()).Add(request.to_lot()).Add(request.missing());
  if (auto repeat = edit.AnswerRepeat("Reallocate", request.request_id(), content)) return *repeat;
  v1::Refusal* refusal = Reallocation(tx, request, edit).Run(needs);
  return refusal != nullptr ? refusal : edit.Save();
}

}  // namespace inventoryd
