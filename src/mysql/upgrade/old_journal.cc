#include "mysql/upgrade/old_journal.h"

#include "domain/catalog/levels.h"
#include "mysql/flush/backlog.h"
#include "mysql/flush/table_writer.h"
#include "mysql/upgrade/old_skus.h"

namespace inventoryd {
namespace {

constexpr int64_t kOldWeightAtOnce = 8'000;
constexpr int kOldMovedSlot = 5;

// Does an old entry's operations again, as rules of today that take their results as given.
class OldEntryReplay {
 public:
  OldEntryReplay(Tx& tx, Arena& arena, const stored::OldEntry& entry)
      : tx_(tx), arena_(arena), entry_(entry) {}

  void Run() {
    tx_.Begin(&arena_, {});
    for (const stored::RecordWrite& write : entry_.records()) Take(write);
    for (const stored::CounterDelta& counter : entry_.counters()) {
      const auto slot = [&](int index) {
        return index < counter.slots_size() ? counter.slots(index) : 0;
      };
      // Stock that moved between buckets counts as arrived, since each counter's rows are gathered.
      KindOf(counter.key()) == KeyKind::kLevel
          ? tx_.AddMoved(counter.key(), 0)
          : tx_.AddToAllowance(counter.key(), slot(0) - slot(kOldMovedSlot));
    }
    for (const stored::OldFlow& flow : entry_.flows()) Post(flow);
    Commit();
  }

 private:
  template <class Record>
  Record& Parse(const stored::RecordWrite& write, Message& record) {
    if (!ParseWhole(write.value(), record))
      throw SetupError("the journal holds a damaged " + Describe(write.key()));
    return static_cast<Record&>(record);
  }

  void Take(const stored::RecordWrite& write) {
    const Key& key = write.key();
    if (KindOf(key) == KeyKind::kSku) {
      skus_[PartsOf(key)[0]] = &Parse<stored::OldSku>(write, *tx_.Make<stored::OldSku>());
    } else if (KindOf(key) == KeyKind::kWarehouses) {
      for (const v1::Warehouse& it :
           Parse<stored::OldWarehouses>(write, *tx_.Make<stored::OldWarehouses>()).warehouses()) {
        AddWarehouse(tx_, it.warehouse());
        SetWarehouse(tx_, it);
      }
    } else {
      tx_.Put(key, &Parse<Message>(write, *PrototypeOf(key).New(&arena_)));
    }
  }

  void Commit() {
    FollowLevels(tx_);
    tx_.Commit();
  }

  void Post(const stored::OldFlow& flow) {
    if (flow.has_reference()) {
      Commit();
      tx_.Begin(&arena_, flow.actor());
      tx_.Refer(flow.reference(), flow.note());
      tx_.Backdate(FromMicros(entry_.time()));
    }
    const Key& level = flow.subject().empty()
                           ? entry_.counters(static_cast<int>(flow.counter())).key()
                           : flow.subject();
    // Whatever changed a SKU's record left a flow that names it.
    if (auto record = skus_.extract(PartsOf(level)[0]))
      AdoptOldSku(tx_, record.key(), *record.mapped());
    if (!flow.subject().empty()) return tx_.Mark(flow.kind(), level);
    tx_.Post(flow.kind(), level,
             {{kFree, flow.free()},
              {kFrozen, flow.frozen()},
              {kSold, flow.sold()},
              {kIncoming, flow.incoming()},
              {kUnshipped, flow.unshipped()}});
  }

  Tx& tx_;
  Arena& arena_;
  const stored::OldEntry& entry_;
  ViewMap<const stored::OldSku*> skus_;
};

void TakeOver(Sql& sql, const BacklogStep& step, int units) {
  Arena arena;
  std::vector<const stored::OldEntry*> entries;
  std::vector<const BacklogStep::Entry*> taken;
  std::vector<Key> keys;
  for (const BacklogStep::Entry& next : step.entries) {
    auto* entry = New<stored::OldEntry>(&arena);
    if (!UnpackMessage(next.payload, *entry)) {
      throw SetupError(
          std::format("an unflushed journal entry of unit {} is damaged: copy its payload from a "
                      "replica or the binary log",
                      next.unit));
    }
    entries.push_back(entry);
    taken.push_back(&next);
    for (const stored::CounterDelta& counter : entry->counters()) keys.push_back(counter.key());
    for (const stored::RecordWrite& write : entry->records()) keys.push_back(write.key());
  }
  ConvertSkus(sql.connection(), keys);

  TableEnds ends;
  TableEnds::SelectColumns(sql << "BEGIN;SELECT ");
  sql << " FROM flush_state FOR UPDATE" << [&](Row& row) { ends = TableEnds::Of(row); };
  KnownRows rows;
  View view;
  Arena scratch;
  const auto load = [&](std::span<const Key> missing) {
    rows.Select(sql, missing);
    sql.Run();
    rows.Into({}, missing, view);
    return true;
  };
  const auto replay = [&](Tx& tx) {
    scratch.Reset();
    for (const stored::OldEntry* entry : entries) OldEntryReplay(tx, scratch, *entry).Run();
  };
  keys.push_back(WarehousesKey());
  load(keys);
  const std::unique_ptr<Tx> tx =
      RunUntilLoaded(view, FromMicros(entries.back()->time()), {}, replay, load);

  const std::array changes{Change{&tx->FinishEntry(), {}}};
  TableWriter writer(rows, units, ends, changes);
  writer.Write(sql).Store(sql) << ";";
  AdvanceCheckpoints(sql, taken);
  (sql << "COMMIT").Run();
}

}  // namespace

int64_t TakeOverJournal(MysqlConnection& connection) {
  Sql sql(connection);
  // It ends, since no entry can be added.
  for (int64_t count = 0;;) {
    std::vector<Head> heads;
    SelectHeads(sql, heads);
    sql.Run();
    RequireHeads(heads);
    const BacklogStep step = ReadBacklog(connection, heads, {}, kOldWeightAtOnce);
    if (step.gaps.any()) throw SetupError("an unflushed entry is missing from the table journal");
    if (step.entries.empty()) return count;
    TakeOver(sql, step, heads[0].units);
    count += std::ssize(step.entries);
  }
}

}  // namespace inventoryd
