// The flow log, as one transaction sees it. While an upgrade lasts, its older part is read from the
// table that release 0.1.1 wrote.
#pragma once

#include "domain/rules.h"
#include "mysql/flush/level_numbers.h"
#include "mysql/rows/flow_row.h"
#include "store/tables.h"

namespace inventoryd {

// It runs `sql` whenever it needs to.
class FlowLog {
 public:
  explicit FlowLog(Sql& sql);

  Sql& sql() const { return sql_; }
  int64_t last_flow_id() const { return last_flow_id_; }
  // The last that a release before format 3 wrote.
  int64_t last_plain_cursor() const { return last_plain_cursor_; }
  // Up to this one, flows are in the old table.
  int64_t old_flows() const { return old_flows_; }
  int64_t summed_flow() const { return summed_flow_; }
  int64_t archived_flow() const { return archived_flow_; }
  Time archived_time() const { return archived_time_; }

  // The id of the last flow before `time`, of those up to `most`.
  int64_t LastBefore(Time time, int64_t most);
  int64_t LastBefore(Time time) { return LastBefore(time, last_flow_id_); }

  // Adds the SKUs' flows after `flow_id` to `sums`. With `checkpoint`, also the sums up to it,
  // which must be summed_flow(). `check` is called now and then, and may throw.
  void AddSums(
      std::span<const std::string> skus, int64_t flow_id, LevelSums& sums, bool checkpoint = false,
      const std::function<void()>& check = [] {});

  // Its figures for `free` lack only the counts since `flow_id`.
  struct PastOfLevel : PastLevel {
    int64_t counted_since = 0;  // What those have changed.
    bool existed = false;
  };
  // Adds statements. `level` is 0 if it has no number.
  void SelectPast(std::string_view key, int64_t level, int64_t flow_id, PastOfLevel& past);

 private:
  Sql& sql_;
  int64_t last_flow_id_ = 0;
  int64_t last_plain_cursor_ = 0;
  int64_t old_flows_ = 0;
  int64_t summed_flow_ = 0;
  int64_t archived_flow_ = 0;
  Time archived_time_;
};

// The numbers of old_inventory_log, which has the quantities of its time.
inline constexpr const char* kOldDeltas =
    "delta_available, delta_shortfall, delta_frozen, delta_sold, delta_incoming, delta_unshipped";
inline constexpr const char* kOldAfters =
    "after_available, after_shortfall, after_frozen, after_sold, after_incoming, after_unshipped";
Amounts ReadOldAmounts(Row& row);

}  // namespace inventoryd
