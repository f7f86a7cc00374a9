// How many of each kit to build in each warehouse. Where kits share parts this is an integer
// program, so the search has a bound.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <vector>

namespace inventoryd {

// Goods of a later tier are taken only where the earlier ones do not suffice.
enum Tier : uint8_t { kHeld, kHeldButUnfit, kOwn, kLastResort, kOnItsWay, kTierCount };

class KitPlacement {
 public:
  // One part in one warehouse.
  struct Pile {
    std::array<int64_t, kTierCount> up_to{};  // Each with the tiers before it.
    int64_t used = 0;
  };
  struct Site {
    int warehouse;
    absl::InlinedVector<Pile*, 4> piles;  // One for each part.
  };
  struct Kit {
    int64_t count = 0;
    absl::InlinedVector<int64_t, 4> each;  // How many it has of each part.
    std::vector<Site> sites;               // Best first.
  };
  enum class Result { kPlaced, kImpossible, kGaveUp };
  // Has the last word on a placement that the piles allow.
  using Accept = absl::FunctionRef<bool()>;

  // The search lowers `steps_left`, and so may `accept`. All three must outlive it.
  KitPlacement(const std::vector<Kit>& kits, Accept accept, int64_t& steps_left)
      : kits_(kits), accept_(accept), steps_left_(steps_left), choices_(kits.size()) {}

  Result Run();
  // Within `accept`, and after kPlaced. A warehouse may come more than once.
  void EachPlace(size_t kit, absl::FunctionRef<void(int warehouse, int64_t count)> visit) const;

 private:
  struct Choice {
    const Site* site;
    Tier tier;
    int earlier;   // The site's choice of the tier before, or -1.
    bool is_last;  // Of its site.
    int64_t count = 0;
  };

  bool ListChoices(Tier last);
  int64_t Room(size_t kit, const Choice& choice) const;
  void SetCount(size_t kit, Choice& choice, int64_t count);
  bool CanReach(size_t kit, size_t first_choice, int64_t count);
  bool CanAllReach(size_t first_kit);
  bool PlaceGreedily();
  bool Search(size_t kit, size_t choice, int64_t left);

  const std::vector<Kit>& kits_;
  Accept accept_;
  int64_t& steps_left_;
  std::vector<std::vector<Choice>> choices_;  // By kit; by tier, then site.
};

}  // namespace inventoryd
