// Reallocate: serving an order from other levels, without selling it again.
#include <map>
#include <set>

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
    Leave(named_, request_.missing());
    if (levels_.empty()) {
      return Refuse(tx_, v1::REASON_EXCEEDS_RESERVATION,
                    "{} has nothing held or unshipped that is not where it should go",
                    Describe(edit_.key()));
    }
    if (!of_kits_.empty()) PlanKits();
    Picks picks;
    if (v1::Refusal* refusal = FindNewLevels(picks)) return refusal;
    Arrive(picks);
    return nullptr;
  }

 private:
  using KitAndText = std::pair<std::string_view, std::string_view>;
  using Parts = std::map<std::string_view, int64_t>;  // By SKU.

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

  void Leave(const Shares& shares, bool missing) {
    edit_.Each(shares, [&](v1::Allocation& from, int64_t quantity) {
      levels_.insert(from.waiting() > 0 ? WaitingListKey(from.sku(), from.warehouse())
                                        : LevelOf(from));
      const int64_t sold = std::min(quantity, from.unshipped());
      from.set_sold(from.sold() - sold);
      edit_.Withdraw(stored::FLOW_KIND_REALLOCATE, from, quantity - sold, sold, missing);
      sold_[{from.kit(), from.sku()}] += sold;
      if (from.kit().empty()) {
        loose_.push_back({from.sku(), from.warehouse(), target_.lot, quantity});
      } else {
        of_kits_[{from.kit(), from.warehouse()}][from.sku()] += quantity;
      }
      return nullptr;
    });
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

  // As so many kits if they are whole, and otherwise as one lot of parts that stay together.
  KitNeed NeedFor(const v1::Kit& kit, const Parts& parts, std::string_view warehouse) {
    const int64_t count = KitsOf(kit, parts);
    const auto& components = kit.components();
    const bool whole = std::all_of(components.begin(), components.end(), [&](auto& it) {
      const auto part = parts.find(it.sku());
      return part != parts.end() && part->second % it.quantity() == 0 &&
             part->second / it.quantity() == count;
    });
    KitNeed need{{kit.sku(), warehouse, {}, whole ? count : 1}};
    for (const auto& [sku, quantity] : parts) {
      const bool has_lot = Exists(GetLot(tx_, sku, target_.lot)) || parts.size() == 1;
      need.parts.push_back(
          {sku, {}, has_lot ? target_.lot : std::string_view(), quantity / need.line.quantity});
    }
    return need;
  }

  // A kit's parts are replaced where it stands if they can be. Otherwise all of it moves.
  void PlanKits() {
    std::map<KitAndText, Parts> companions;
    for (const auto& [place, parts] : of_kits_) {
      const auto& [id, warehouse] = place;
      const v1::Kit& kit = KitOf(id);
      const KitNeed in_place = NeedFor(kit, parts, warehouse);
      const bool may_stay = target_.warehouse.empty() || target_.warehouse == warehouse;
      Picks picks;
      AllocationTerms terms = TermsFor(stored::Reservation::default_instance());
      terms.kits = {&in_place, 1};
      terms.allow_incoming = false;
      if (may_stay && Allocate(tx_, {}, terms, picks) == nullptr) {
        staying_.insert(place);
        continue;
      }
      const int64_t count = KitsOf(kit, parts);
      for (const v1::Component& it : kit.components()) {
        const auto gone = parts.find(it.sku());
        companions[place][it.sku()] =
            Times(count, it.quantity()) - (gone != parts.end() ? gone->second : 0);
      }
    }
    Shares rest = edit_.All(MovableOf);
    for (int index = static_cast<int>(rest.taken.size()) - 1; index >= 0; --index) {
      const v1::Allocation& it = edit_.reservation().allocations(index);
      int64_t& wanted = companions[{it.kit(), it.warehouse()}][it.sku()];
      wanted -= rest.taken[index] = std::min(rest.taken[index], wanted);
    }
    Leave(rest, /*missing=*/false);
    for (const auto& [place, parts] : of_kits_)
      kits_.push_back(NeedFor(KitOf(place.first), parts,
                              staying_.contains(place) ? place.second : target_.warehouse));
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
      int64_t& sold = sold_[{pick.kit, pick.sku}];
      const int64_t of_pick = std::min(pick.quantity, sold);
      sold -= of_pick;
      edit_.Take(stored::FLOW_KIND_REALLOCATE, pick, of_pick);
    }
    const auto& allocations = edit_.reservation().allocations();
    const auto is_elsewhere = [&](const v1::Allocation& it) {
      return it.warehouse() != picks.front().warehouse && it.frozen() + it.sold() > it.cancelled();
    };
    if (std::any_of(allocations.begin(), allocations.end(), is_elsewhere))
      edit_.record().clear_no_split();
  }

  Tx& tx_;
  const v1::ReallocateRequest& request_;
  ReservationEdit& edit_;
  const Need target_;
  Shares named_;

  // What has left its levels, and awaits new ones.
  TextSet levels_;
  Needs loose_;                          // In the warehouses that they left.
  std::map<KitAndText, Parts> of_kits_;  // By the warehouse that they left.
  std::set<KitAndText> staying_;         // Those that find others there.
  std::vector<KitNeed> kits_;
  std::map<KitAndText, int64_t> sold_;  // By SKU. The rest is held.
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
