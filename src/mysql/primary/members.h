// Decides from the scouts' sightings which server is the primary. No I/O, and not thread-safe.
#pragma once

#include "mysql/primary/scout.h"

namespace inventoryd {

class Members {
 public:
  explicit Members(size_t count) : members_(count) {}

  // The server that this daemon writes to, or last wrote to.
  void Follow(const std::string& server, int64_t term);
  // `last_commit` is when the latest commit on that server began.
  void Note(size_t index, Sighting seen, Steady::time_point now, Steady::time_point last_commit);
  bool AllSeen() const;

  // The addresses to try, the best first. If there is none, throws MysqlError, or SetupError if
  // waiting will not help.
  std::vector<Endpoint> Candidates() const;
  // Whether another server has taken over from the one that is followed.
  bool HasSuccessor(bool commits_hang) const;
  // Whether the best candidate is a promoted one other than `server`.
  bool HasPromotedOtherThan(const std::string& server) const;
  // Other members that take writes.
  std::vector<Endpoint> Rivals() const;

 private:
  struct Member {
    std::optional<Sighting> seen;
    std::string server;  // The last that answered; the rest is about that one.
    bool was_read_only = false;
    std::optional<Steady::time_point> writable_since;
    // It took writes beside the primary and was never promoted: a replica that lacks read_only, or
    // an old primary that has started again.
    bool is_rival = false;

    bool writable() const { return seen && seen->writable; }
    bool promoted() const { return was_read_only && writable() && !seen->has_loss; }
    // A promotion counts for more than a term, which a deposed server can show and never commit.
    auto rank() const {
      return std::tuple(promoted(), seen->term, seen->owns_term, !seen->has_loss);
    }
  };
  std::vector<const Member*> Ranked() const;
  bool IsFollowed(const Member& member) const {
    return member.seen && member.seen->fault.empty() && member.server == followed_;
  }

  std::vector<Member> members_;
  std::string followed_;
  int64_t term_ = 0;
};

}  // namespace inventoryd
