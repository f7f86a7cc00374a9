#include "faults/fault.h"

#include <algorithm>
#include <thread>

#include "faults/workload.h"

namespace inventoryd::test::faults {

Stage ScriptStage(Proxy::Direction direction) { return {kRedisHooks, direction, {kApplyCommand}}; }

Stage JournalStage(Proxy::Direction direction) {
  return {kMysqlHooks, direction, {"INSERT INTO journal", "COMMIT"}};
}

Stage LockStage() {
  return {kMysqlHooks, Proxy::Direction::kToClient, {"FROM flush_state", "FOR UPDATE"}};
}

Trap::Trap(Testbed& bed, const Stage& stage, Proxy::Action action) {
  for (int daemon = 0; daemon < kDaemons; ++daemon) {
    const Proxy::Hook hook = [stage, action, daemon, state = catch_](const Proxy::Chunk& chunk) {
      const std::string_view request =
          chunk.direction == Proxy::Direction::kToServer ? chunk.bytes : chunk.request;
      const auto found = [&](const std::string& text) {
        return request.find(text) != std::string_view::npos;
      };
      if (chunk.direction != stage.direction || !std::ranges::all_of(stage.request_has, found)) {
        return Proxy::Action::kPass;
      }
      const std::lock_guard lock(state->mutex);
      if (!std::exchange(state->armed, false)) return Proxy::Action::kPass;
      state->victim = daemon;
      state->sprung.notify_all();
      return action;
    };
    const auto watch = [&](Proxy& link) { links_.emplace_back(&link)->SetHook(hook); };
    Node& node = bed.nodes[daemon];
    if (stage.hooks == kRedisHooks) {
      watch(*node.redis_link);
    } else {
      std::ranges::for_each(node.mysql_links, watch);
    }
  }
}

Trap::~Trap() {
  for (Proxy* link : links_) link->SetHook(nullptr);
  Release();
}

std::optional<int> Trap::AwaitVictim() {
  std::unique_lock lock(catch_->mutex);
  catch_->sprung.wait_for(lock, std::chrono::seconds(6), [&] { return !catch_->armed; });
  catch_->armed = false;
  return catch_->victim;
}

void Trap::Release() {
  for (Proxy* link : links_) link->Release();
}

void Linger(Random& random, int least_ms, int most_ms) {
  std::this_thread::sleep_for(random.Millis(least_ms, most_ms));
}

Call Probe(Testbed& bed, int daemon) {
  const Line line = {OpeningStock().lines.at(0).level, 1};
  return bed.Send(daemon, {{Kind::kReceive, Text("probe", daemon, '-', bed.Now().count()), {line}}})
      .at(0);
}

bool Dislodges(Testbed& bed, const std::function<void()>& fault) {
  const std::vector<UnitState> before = bed.Units();
  fault();
  return Eventually(
      [&] {
        const std::vector<UnitState> after = bed.Units();
        for (size_t i = 0; i < std::min(before.size(), after.size()); ++i) {
          if (before[i].on_redis && (!after[i].on_redis || after[i].epoch != before[i].epoch)) {
            return true;
          }
        }
        return false;
      },
      std::chrono::seconds(2));
}

}  // namespace inventoryd::test::faults
