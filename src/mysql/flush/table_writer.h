// Writes changes into the tables, for the flusher, the fallback and the upgrade alike. The caller
// holds the flush lock, stores the new ends, and commits.
#pragma once

#include <set>

#include "mysql/client/pool.h"
#include "mysql/flush/counter_writer.h"
#include "mysql/flush/flow_writer.h"
#include "mysql/flush/record_writer.h"
#include "mysql/flush/reservation_writer.h"

namespace inventoryd {

struct Change {
  const stored::Entry* entry;
  Scope scope;
};

// How far the tables have been written.
struct TableEnds {
  int64_t flow_id = 0;
  Time time;
  int64_t serial = 0;
  int64_t writer = 0;

  static void SelectColumns(Sql& sql);
  static TableEnds Of(Row& row) { return {row.Int(), row.When(), row.Int(), row.Int()}; }
  // An UPDATE of flush_state that may be given more columns.
  Sql& Store(Sql& sql) const;
};

// For one use. After a failure, `rows` is useless.
class TableWriter : private Books {
 public:
  // The changes must outlive it.
  TableWriter(KnownRows& rows, int units, TableEnds ends, std::span<const Change> changes);

  // What it will read.
  const std::vector<Key>& keys() const { return keys_; }
  CounterWriter& counters() { return counters_; }
  // For after a failure, which a wrong belief about a row may have caused.
  void LookUpAllReservations() { careful_ = true; }
  void UseMoreConnections(MysqlPool& pool, int connections);

  // May leave statements in `sql`. Returns the new ends.
  TableEnds Write(Sql& sql);
  std::vector<std::string> NewReservations() const { return reservations_.NewIds(); }
  const std::vector<std::string>& faults() const { return faults_; }

 private:
  Counter CounterAt(std::string_view key) override { return rows_.CountersAt(key).Whole(); }
  bool ReadSku(std::string_view sku, stored::Sku& record) override;

  void NoteNeeds(const stored::Entry& entry);
  void Apply(const Change& change);
  void Log(const LoggedFlow& flow);
  void Send(Sql& sql);

  KnownRows& rows_;
  TableEnds ends_;
  const std::span<const Change> changes_;
  std::vector<Key> keys_;
  TextSet levels_;
  bool careful_ = false;
  MysqlPool* pool_ = nullptr;
  size_t connections_ = 1;

  CounterWriter counters_;
  RecordWriter records_;
  ReservationWriter reservations_;
  FlowWriter flows_;
  std::set<std::string> changed_parts_;  // Of kits.
  int64_t serial_of_run_ = 0;
  std::vector<std::string> faults_;
};

}  // namespace inventoryd
