#include "rpc/gate.h"

namespace inventoryd {
namespace {

// In lines, as max-queue counts them: gRPC's state for one call, and a line's size on the wire.
constexpr int64_t kCallCost = 8;
constexpr size_t kBytesPerLine = 48;
// gRPC's state for a call whose reply waits.
constexpr int64_t kWaitingCallBytes = 8 << 10;
// Above the first, a connection that has its share is turned away; above the last, all are.
constexpr int64_t kManyUnsentBytes = 32 << 20;
constexpr int64_t kUnsentBytesOfPeer = 16 << 20;
constexpr int64_t kMaxUnsentBytes = 128 << 20;
constexpr const char* kNotReading = "too many replies are waiting to be read";

}  // namespace

bool Gate::HasTooMuchUnsent(const Budget& budget, Peer peer) {
  if (budget.unsent < kManyUnsentBytes) return false;
  if (budget.unsent >= kMaxUnsentBytes) return true;
  const std::string name = peer();
  const std::lock_guard lock(mutex_);
  const auto found = unsent_by_peer_.find(name);
  return found != unsent_by_peer_.end() && found->second >= kUnsentBytesOfPeer;
}

// A call that would most likely time out in the queue is refused now, so that under overload the
// work goes to calls whose callers will still be there.
const char* Gate::Enter(Ticket& ticket, size_t request_bytes, Steady::time_point arrived,
                        Steady::time_point deadline, Peer peer) {
  Budget& budget = BudgetOf(ticket);
  if (HasTooMuchUnsent(budget, peer)) return kNotReading;
  if (ticket.queue == Handler::Queue::kNone) return nullptr;
  ticket.cost = kCallCost + static_cast<int64_t>(request_bytes / kBytesPerLine);
  const int64_t ahead = budget.queued.fetch_add(ticket.cost);
  const bool fits = ahead == 0 || (ahead + ticket.cost <= settings.max_queue &&
                                   queue_delay_(ticket.queue == Handler::Queue::kWrites, arrived) <=
                                       (deadline - arrived) / 2);
  return fits ? nullptr : "the daemon is overloaded";
}

const char* Gate::AddReply(Ticket& ticket, size_t bytes, Peer peer) {
  Budget& budget = BudgetOf(ticket);
  budget.queued -= std::exchange(ticket.cost, 0);
  if (bytes == 0) return nullptr;
  if (ticket.queue == Handler::Queue::kReads && HasTooMuchUnsent(budget, peer)) return kNotReading;
  ticket.reply_bytes = kWaitingCallBytes + static_cast<int64_t>(bytes);
  const int64_t unsent = budget.unsent += ticket.reply_bytes;
  if (unsent < kManyUnsentBytes / 2) return nullptr;
  ticket.peer = peer();
  const std::lock_guard lock(mutex_);
  unsent_by_peer_[ticket.peer] += ticket.reply_bytes;
  return nullptr;
}

void Gate::Return(const Ticket& ticket) {
  BudgetOf(ticket).unsent -= ticket.reply_bytes;
  if (ticket.peer.empty()) return;
  const std::lock_guard lock(mutex_);
  const int64_t unsent = unsent_by_peer_[ticket.peer] -= ticket.reply_bytes;
  if (unsent == 0) unsent_by_peer_.erase(ticket.peer);
}

}  // namespace inventoryd
