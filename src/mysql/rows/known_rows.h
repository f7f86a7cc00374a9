// Counters and records as the tables have them, loaded by key.
#pragma once

#include "domain/operation.h"
#include "mysql/rows/layout.h"

namespace inventoryd {

// For one thread. It is useless after a statement of its own has failed. Select and Trim invalidate
// references into it.
class KnownRows {
 public:
  // Adds statements for the keys that it does not have yet. May run those before them.
  // Returns whether there were such keys.
  bool Select(Sql& sql, std::span<const Key> keys);
  // All that GetStock shows of the SKUs from `first` to `last`, which it must not have yet.
  void SelectSkus(Sql& sql, std::string_view first, std::string_view last);

  // The rest is for once the statements have run. What it does not have, it takes to be absent.
  CounterRows& CountersAt(std::string_view key);
  const RecordRow& RecordAt(std::string_view key) { return Slot(key); }
  void SetRecord(std::string_view key, std::optional<std::string> bytes);
  void Into(const Scope& scope, std::span<const Key> keys, View& view);
  // Runs the rule on these rows and any that it lacks, and writes nothing. It clears `arena`.
  Outcome Run(Sql& sql, Request request, Time now, Arena& arena);

  // Keeps only counters and catalog records, and of those the warmest within `max_bytes`.
  void Trim(size_t max_bytes);

 private:
  RecordRow& Slot(std::string_view key);
  void SelectWarehouses(Sql& sql);

  Cache<CounterRows> counters_;
  Cache<RecordRow> catalog_;
  TextMap<RecordRow> passing_;
  std::optional<stored::Warehouses> sites_;  // While they are being read.
};

}  // namespace inventoryd
