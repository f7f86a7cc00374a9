// Whether a unit is on Redis or on MySQL, as its lanes last learnt it.
#pragma once

#include "engine/committer.h"
#include "engine/failover/warden.h"

namespace inventoryd {

// Thread-safe. It may be out of date: each path finds out for itself.
class Mode {
 public:
  struct State {
    Head head;
    std::shared_ptr<Committer> committer;  // Of the last open epoch.
  };

  Mode(const EngineContext& context, int unit)
      : journal_(*context.database.journal), unit_(unit), warden_(context, unit) {}

  int unit() const { return unit_; }
  Warden& warden() { return warden_; }

  // Asks MySQL if it is in doubt. Throws MysqlError.
  State Current() {
    const std::lock_guard lock(mutex_);
    if (in_doubt_) Set(journal_.ReadHead(unit_));
    in_doubt_ = false;
    return state_;
  }

  void Doubt() {
    const std::lock_guard lock(mutex_);
    in_doubt_ = true;
  }

  State Adopt(const Head& head) {
    const std::lock_guard lock(mutex_);
    Set(head);
    return state_;
  }

 private:
  void Set(const Head& head) {
    state_.head = head;
    if (head.sealed || (state_.committer && state_.committer->Serves(head))) return;
    state_.committer = std::make_shared<Committer>(journal_, unit_, head);
  }

  Journal& journal_;
  const int unit_;
  Warden warden_;
  std::mutex mutex_;
  State state_;
  bool in_doubt_ = true;
};

}  // namespace inventoryd
