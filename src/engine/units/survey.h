// A reading of every unit's buckets, taken through the lanes.
#pragma once

#include "engine/context.h"

namespace inventoryd {

// At most one internal operation for each unit, running side by side.
class UnitCalls {
 public:
  UnitCalls(Lanes& lanes, int units) : lanes_(lanes), units_(units) {}
  // `followers` run right after it.
  void Send(int unit, Request request, Round followers = {});
  // Call it for every unit before this object ends. False if its operation failed.
  bool Wait(int unit);

 private:
  Lanes& lanes_;
  const int units_;
  std::array<std::unique_ptr<BlockingCall>, kMaxUnits> calls_;
};

class Survey {
 public:
  Survey(Lanes& lanes, int units) : lanes_(lanes), units_(units) {}

  // Reads counters in every unit, and each record in the unit given with it. False if a unit failed
  // or a transaction over all units came between; the survey is then useless.
  using Wanted = TextMap<int>;
  bool Read(const Wanted& wanted);

  // Reads everything again. Units are read at different moments, so only this shows what a refusal
  // needs: at one moment between the two readings the records were as they are, and each counter
  // was at most its first total plus what it has gained since.
  bool Confirm();

  // The totals, and the records. After Confirm: those bounds, and the records that stayed the same.
  void Fill(View& view) const;

  int units() const { return units_; }
  int64_t generation() const { return generation_.value_or(0); }
  const TextMap<std::vector<Counter>>& counters() const { return counters_; }
  // A total below zero that no bucket explains: a sale was seen, but not the receipt before it.
  bool IsTorn(const Key& counter) const;

 private:
  struct Record {
    int unit;
    PeekRequest::Found found;
  };

  Lanes& lanes_;
  const int units_;
  std::optional<int64_t> generation_;
  TextMap<std::vector<Counter>> counters_;
  TextMap<Record> records_;
  TextMap<int64_t> gained_;
};

}  // namespace inventoryd
