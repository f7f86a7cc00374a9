// Says how far a search goes on past what is still to be loaded. It guesses as far again as it has
// come, so that a long search takes few passes and a short one loads no more than it needs.
#pragma once

#include "domain/tx/tx.h"

namespace inventoryd {

class Lookahead {
 public:
  explicit Lookahead(const Tx& tx) : tx_(tx), misses_(tx.findings().misses) {}

  // After a step that did not end the search.
  bool GoesOn() {
    constexpr int kMostDoublings = 6;
    const int before = std::exchange(misses_, tx_.findings().misses);
    ++(misses_ == before ? known_ : guessed_);
    return guessed_ <= known_ << std::min(tx_.pass() / 3, kMostDoublings);
  }

 private:
  const Tx& tx_;
  int misses_;
  int64_t known_ = 0;
  int64_t guessed_ = 0;
};

}  // namespace inventoryd
