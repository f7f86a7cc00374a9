#include "mysql/primary/members.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <format>

namespace inventoryd {

void Members::Follow(const std::string& server, int64_t term) {
  followed_ = server;
  term_ = term;
  for (Member& member : members_) {
    if (member.server == server) member.was_read_only = member.is_rival = false;
  }
}

void Members::Note(size_t index, Sighting seen, Steady::time_point now,
                   Steady::time_point last_commit) {
  Member& member = members_[index];
  if (seen.fault.empty() && seen.server != member.server) member = {.server = seen.server};
  if (seen.writable) {
    if (!member.writable_since) member.writable_since = now;
    member.is_rival |=
        seen.server != followed_ && !member.was_read_only && last_commit > *member.writable_since;
  } else if (seen.fault.empty()) {
    member = {.server = seen.server, .was_read_only = true};
  }
  member.seen = std::move(seen);
}

bool Members::AllSeen() const {
  return std::ranges::all_of(members_, [](const Member& it) { return it.seen.has_value(); });
}

std::vector<const Members::Member*> Members::Ranked() const {
  const bool stepped_down = std::ranges::any_of(
      members_, [&](const Member& it) { return IsFollowed(it) && !it.writable(); });
  std::vector<const Member*> ranked;
  for (const Member& member : members_) {
    const auto is_same = [&](const Member* it) { return it->server == member.server; };
    if (member.writable() && (!member.is_rival || stepped_down || member.seen->term > term_) &&
        std::ranges::none_of(ranked, is_same)) {
      ranked.push_back(&member);
    }
  }
  std::ranges::stable_sort(ranked, std::greater(), &Member::rank);
  return ranked;
}

std::vector<Endpoint> Members::Candidates() const {
  const std::vector<const Member*> ranked = Ranked();
  if (ranked.size() > 1 && ranked[0]->rank() == ranked[1]->rank()) {
    throw MysqlError(std::format("MySQL at {} and at {} both take writes: set read_only on one",
                                 ranked[0]->seen->endpoint.ToString(),
                                 ranked[1]->seen->endpoint.ToString()));
  }
  std::vector<Endpoint> candidates;
  candidates.reserve(ranked.size());
  for (const Member* member : ranked) candidates.push_back(member->seen->endpoint);
  if (!candidates.empty()) return candidates;

  std::vector<std::string> reasons;
  bool needs_setup = true;
  for (const Member& member : members_) {
    const Sighting& seen = member.seen.value();
    needs_setup &= seen.needs_setup;
    const char* state = seen.writable ? "took writes beside the primary, so it may be a replica: "
                                        "to promote it, turn read_only on for a second"
                                      : "is read-only";
    reasons.push_back(seen.fault.empty()
                          ? std::format("MySQL at {} {}", seen.endpoint.ToString(), state)
                          : seen.fault);
  }
  if (needs_setup) throw SetupError(absl::StrJoin(reasons, "; "));
  throw MysqlError(absl::StrJoin(reasons, "; "));
}

bool Members::HasSuccessor(bool commits_hang) const {
  const bool answers = std::ranges::any_of(
      members_, [&](const Member& it) { return IsFollowed(it) && it.writable(); });
  return std::ranges::any_of(Ranked(), [&](const Member* other) {
    if (other->server == followed_ || other->seen->has_loss) return false;
    if (other->promoted() && (commits_hang || !answers)) return true;
    return other->seen->term > term_ || (other->seen->term == term_ && !answers);
  });
}

bool Members::HasPromotedOtherThan(const std::string& server) const {
  const std::vector<const Member*> ranked = Ranked();
  return !ranked.empty() && ranked[0]->promoted() && ranked[0]->server != server;
}

std::vector<Endpoint> Members::Rivals() const {
  std::vector<Endpoint> rivals;
  for (const Member& member : members_) {
    if (member.writable() && member.server != followed_) rivals.push_back(member.seen->endpoint);
  }
  return rivals;
}

}  // namespace inventoryd
