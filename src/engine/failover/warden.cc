#include "engine/failover/warden.h"

#include <spdlog/spdlog.h>

namespace inventoryd {
namespace {

// Longer than a probe of a hanging Redis takes, so that the veto has no gaps.
constexpr std::chrono::milliseconds kVeto(2'000);
constexpr std::chrono::milliseconds kRenewVetoBelow(1'500);

}  // namespace

Warden::Warden(const EngineContext& context, int unit)
    : context_(context), unit_(unit), probe_(context.redis(unit)) {}

void Warden::NoteFailure(const RedisError& error) {
  const std::lock_guard lock(mutex_);
  if (!breaker_.tripped()) spdlog::warn("unit {}: {}", unit_, error.what());
  breaker_.Fail(Steady::now());
  last_error_ = error.what();
}

void Warden::Seal(const Position& epoch, const RedisError& cause) {
  NoteFailure(cause);
  context_.database.journal->Seal(unit_, epoch, Breaker::kFirstWait);
}

void Warden::TryToOpen(const StoreState::Unit& state) {
  int64_t later_epoch = 0;
  try {
    probe_->Disconnect();  // Sentinel may name another primary by now.
    later_epoch = probe_->Discard(state.head.epoch.number);
    probe_->CheckWritable();
    const std::lock_guard lock(mutex_);
    breaker_.Succeed(Steady::now());
  } catch (const RedisError& error) {
    NoteFailure(error);
  }
  const auto veto_left = state.veto_until - context_.monitor.Now();
  if (distrusts_redis()) {
    if (veto_left < kRenewVetoBelow)
      context_.database.journal->Seal(unit_, state.head.epoch, kVeto);
  } else if (veto_left.count() <= 0) {
    context_.database.tables->Open(unit_, later_epoch);
  }
}

void Warden::Patrol() {
  const std::shared_ptr<const StoreState> state = context_.monitor.state();
  try {
    if (unit_ >= std::ssize(state->units)) {
      if (std::exchange(retired_, true)) return;
      const Head head = context_.database.journal->ReadHead(unit_);
      if (head.sealed) probe_->Discard(head.epoch.number);
      return;
    }
    retired_ = false;
    const StoreState::Unit& unit = state->units[unit_];
    if (std::exchange(was_sealed_, unit.head.sealed) != unit.head.sealed) {
      spdlog::info("unit {} is on {}", unit_, unit.head.sealed ? "MySQL" : "Redis");
    }
    if (unit.head.sealed) TryToOpen(unit);
  } catch (const std::runtime_error& error) {
    spdlog::debug("unit {}: {}", unit_, error.what());  // The next patrol tries again.
  }
}

bool Warden::distrusts_redis() const {
  const std::lock_guard lock(mutex_);
  return breaker_.tripped();
}

std::string Warden::last_error() const {
  const std::lock_guard lock(mutex_);
  return last_error_;
}

}  // namespace inventoryd
