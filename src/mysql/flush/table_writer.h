// Writes changes into the tables, for the flusher and the fallback alike. The caller holds the
// flush lock and commits.
#pragma once

#include <bitset>

#include "mysql/flush/flow_log.h"
#include "mysql/flush/record_writer.h"

namespace inventoryd {

class TableWriter {
 public:
  // Reads the rows that the changes touch, but for those already `read` under this lock. The
  // entries must outlive the writer.
  TableWriter(MysqlConnection& connection, int units, LogEnd log_end,
              std::span<const Change> changes, SkuRowsById read = {});

  // Takes stock with `UPDATE ... WHERE available >= n`, and throws if that matches no row.
  void DeductConditionally() { conditional_ = true; }
  // Before Write: sets the levels of these SKUs, which the changes must name, to `sums`.
  void Replace(std::span<const std::string> skus, const LevelSums& sums);
  // May leave statements in `sql`.
  void Write(Sql& sql, Records records = Records::kAll);

  const std::vector<std::string>& faults() const { return faults_; }

 private:
  struct Touch {
    std::bitset<kMaxUnits> written;  // Units of the rows to write.
    Buckets::Rows read;              // As the table has them.
    bool relabelled = false;         // Its lot's date or block changed.
  };

  void Load();
  void Apply(const Change& change);
  void ApplySku(const stored::RecordWrite& write, const Moment& now);
  Buckets& BucketsOf(std::string_view key);
  Touch& TouchOf(std::string_view key, const Buckets& buckets);
  void AddToBucket(std::string_view key, const Scope& scope, const Counter& delta);
  void WriteBuckets(Sql& sql);
  void WriteTotals(Sql& sql);

  MysqlConnection& connection_;
  const int units_;
  const std::span<const Change> changes_;
  bool conditional_ = false;
  Arena arena_;
  const stored::Warehouses* warehouses_ = nullptr;
  SkuRowsById rows_;
  absl::node_hash_map<std::string_view, SkuTally, TextHash, std::equal_to<>> tallies_;
  TextMap<Buckets> allowances_;
  std::map<Key, Touch, std::less<>> touched_;
  std::vector<std::string_view> replaced_;

  FlowLog log_;
  std::vector<std::string> faults_;
};

}  // namespace inventoryd
