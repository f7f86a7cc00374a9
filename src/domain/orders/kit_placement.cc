#include "domain/orders/kit_placement.h"

#include <algorithm>

namespace inventoryd {

// Returns whether the last tier adds any.
bool KitPlacement::ListChoices(Tier last) {
  bool adds = false;
  for (size_t kit = 0; kit < kits_.size(); ++kit) {
    const std::vector<Site>& sites = kits_[kit].sites;
    std::vector<Choice>& choices = choices_[kit] = {};
    std::vector<int> latest(sites.size(), -1);
    for (int tier = 0; tier <= last; ++tier) {
      const auto has_more = [&](const Pile* it) {
        return it->up_to[tier] > (tier > 0 ? it->up_to[tier - 1] : 0);
      };
      for (size_t site = 0; site < sites.size(); ++site) {
        if (std::ranges::none_of(sites[site].piles, has_more)) continue;
        if (latest[site] >= 0) choices[latest[site]].is_last = false;
        choices.push_back({&sites[site], static_cast<Tier>(tier), latest[site], true});
        latest[site] = static_cast<int>(choices.size()) - 1;
        adds |= tier == last;
      }
    }
  }
  return adds;
}

int64_t KitPlacement::Room(size_t kit, const Choice& choice) const {
  int64_t room = kits_[kit].count;
  for (size_t part = 0; const Pile* pile : choice.site->piles)
    room = std::min(room, (pile->up_to[choice.tier] - pile->used) / kits_[kit].each[part++]);
  return std::max<int64_t>(room, 0);
}

void KitPlacement::SetCount(size_t kit, Choice& choice, int64_t count) {
  for (size_t part = 0; Pile* pile : choice.site->piles)
    pile->used += (count - choice.count) * kits_[kit].each[part++];
  choice.count = count;
}

// If it had what is left to itself.
bool KitPlacement::CanReach(size_t kit, size_t first_choice, int64_t count) {
  const std::vector<Choice>& choices = choices_[kit];
  for (size_t index = first_choice; index < choices.size() && count > 0; ++index) {
    if (choices[index].is_last) count -= Room(kit, choices[index]);
    steps_left_ -= std::ssize(kits_[kit].each);
  }
  return count <= 0;
}

bool KitPlacement::CanAllReach(size_t first_kit) {
  for (size_t kit = first_kit; kit < kits_.size(); ++kit) {
    if (!CanReach(kit, 0, kits_[kit].count)) return false;
  }
  return true;
}

// Nearly every order ends here, at any size and whatever steps are left.
bool KitPlacement::PlaceGreedily() {
  bool placed = true;
  for (size_t kit = 0; kit < kits_.size(); ++kit) {
    int64_t left = kits_[kit].count;
    for (Choice& choice : choices_[kit]) {
      SetCount(kit, choice, std::min(left, Room(kit, choice)));
      left -= choice.count;
    }
    placed &= left == 0;
  }
  if (placed && accept_()) return true;
  for (size_t kit = 0; kit < kits_.size(); ++kit) {
    for (Choice& choice : choices_[kit]) SetCount(kit, choice, 0);
  }
  return false;
}

// Each level of the recursion costs steps, which bounds its depth.
// NOLINTNEXTLINE(misc-no-recursion)
bool KitPlacement::Search(size_t kit, size_t index, int64_t left) {
  constexpr int kStepsOfALevel = 50;
  if (left == 0)
    return kit + 1 == kits_.size() ? accept_() : Search(kit + 1, 0, kits_[kit + 1].count);
  if (index == choices_[kit].size()) return false;
  Choice& choice = choices_[kit][index];
  // Otherwise the same placement would come up again.
  const bool is_open = choice.earlier < 0 || Room(kit, choices_[kit][choice.earlier]) == 0;
  for (int64_t count = is_open ? std::min(left, Room(kit, choice)) : 0;
       count >= 0 && (steps_left_ -= kStepsOfALevel) > 0; --count) {
    SetCount(kit, choice, count);
    if (!CanReach(kit, index + 1, left - count)) break;
    if (CanAllReach(kit + 1) && Search(kit, index + 1, left - count)) return true;
  }
  SetCount(kit, choice, 0);
  return false;
}

KitPlacement::Result KitPlacement::Run() {
  Result result = Result::kImpossible;
  for (const Tier last : {kOwn, kLastResort, kOnItsWay}) {
    if (!ListChoices(last) && last != kOwn) continue;
    result = Result::kImpossible;
    if (!CanAllReach(0)) continue;
    if (PlaceGreedily() || Search(0, 0, kits_[0].count)) return Result::kPlaced;
    if (steps_left_ <= 0) result = Result::kGaveUp;
  }
  return result;
}

void KitPlacement::EachPlace(size_t kit,
                             absl::FunctionRef<void(int warehouse, int64_t count)> visit) const {
  for (const Choice& choice : choices_[kit]) {
    if (choice.count > 0) visit(choice.site->warehouse, choice.count);
  }
}

}  // namespace inventoryd
