#include "mysql/flush/table_writer.h"

#include <list>

#include "mysql/flush/side_writer.h"

namespace inventoryd {
namespace {

// With fewer new rows than this, a connection gains less than its commit costs.
constexpr size_t kRowsForAConnection = 4'000;
constexpr auto kPartColumns = std::to_array<Column>({{"sku", Column::kFixed}, {"writer"}});

}  // namespace

void TableEnds::SelectColumns(Sql& sql) {
  sql << "last_flow_id," << MicrosOf{"log_time"} << ",last_serial,writer";
}

Sql& TableEnds::Store(Sql& sql) const {
  return sql << "UPDATE flush_state SET last_flow_id=" << flow_id << ",log_time=" << time
             << ",last_serial=" << serial << ",writer=" << writer;
}

TableWriter::TableWriter(KnownRows& rows, int units, TableEnds ends,
                         std::span<const Change> changes)
    : rows_(rows), ends_(ends), changes_(changes), counters_(rows, units), records_(rows) {
  ends_.writer = NewId();
  size_t flows = 0;
  for (const Change& change : changes) {
    NoteNeeds(*change.entry);
    flows += change.entry->flows_size();
  }
  flows_.Reserve(flows);
}

void TableWriter::NoteNeeds(const stored::Entry& entry) {
  const auto need_level = [&](const Key& key) {
    const auto [sku, warehouse, lot] = PartsOf(key);
    if (sku.empty() || !levels_.insert(key).second) return;
    keys_.insert(keys_.end(), {SkuKey(sku), TotalsKey(sku)});
    if (warehouse.empty()) return;
    keys_.push_back(key);
    if (!lot.empty()) keys_.push_back(LotKey(sku, lot));
  };
  for (const stored::CounterDelta& counter : entry.counters()) {
    KindOf(counter.key()) == KeyKind::kLevel ? need_level(counter.key())
                                             : keys_.push_back(counter.key());
  }
  for (const stored::EntryFlow& flow : entry.flows()) {
    if (!flow.subject().empty()) need_level(flow.subject());
  }
  for (const stored::RecordWrite& write : entry.records()) {
    if (KindOf(write.key()) == KeyKind::kReservation) reservations_.Add(write);
    if (RecordWriter::NeedsOld(KindOf(write.key()))) keys_.push_back(write.key());
  }
}

void TableWriter::UseMoreConnections(MysqlPool& pool, int connections) {
  pool_ = &pool;
  connections_ = connections;
}

bool TableWriter::ReadSku(std::string_view sku, stored::Sku& record) {
  const Key key = SkuKey(sku);
  const RecordRow& row = rows_.RecordAt(key);
  if (row.damaged) faults_.push_back("the stored row of " + Describe(key) + " is damaged");
  const bool found = row.bytes && ParseWhole(*row.bytes, record);
  if (found && record.kits() > 0) changed_parts_.emplace(sku);
  return found;
}

void TableWriter::Log(const LoggedFlow& flow) {
  const int64_t flow_id = ++ends_.flow_id;
  if (flow.starts_run) {
    ReservationWriter::Written* reservation =
        flow.step > 0 ? reservations_.Find(flow.reference) : nullptr;
    serial_of_run_ = reservation != nullptr ? reservation->serial : 0;
    if (reservation != nullptr && (flow.step == 2 || (flow.step == 1 && reservation->is_new))) {
      reservation->first_flows[flow.step - 1] = flow_id;
    } else if (!flow.reference.empty()) {
      flows_.AddRun(flow.reference, flow_id);
    }
  }
  int64_t level = 0;
  LoggedFlow timed = flow;
  if (flow.counter >= 0) {
    CounterRows& counter = rows_.CountersAt(flow.subject);
    timed.opens_level =
        flow.kind == stored::FLOW_KIND_COUNT && counter.rows.empty() && counter.last_flow == 0;
    counter.last_flow = flow_id;
    level = counter.level;
  }
  timed.time = ends_.time = std::max(ends_.time, flow.time);
  flows_.Add(flow_id, timed, level, flow.reference.empty() ? 0 : serial_of_run_);
}

void TableWriter::Apply(const Change& change) {
  LogFlows(*change.entry, *this, [this](const LoggedFlow& flow) { Log(flow); });
  for (const stored::CounterDelta& counter : change.entry->counters()) {
    counters_.Add(counter.key(), change.scope, LoadSlots(counter.slots(), Slot{}));
  }
  for (const stored::RecordWrite& write : change.entry->records()) {
    if (KindOf(write.key()) != KeyKind::kReservation) records_.Add(write);
  }
}

void TableWriter::Send(Sql& sql) {
  const Upsert& flows = flows_.rows();
  const Upsert& reservations = reservations_.new_rows();
  const size_t worthwhile = (flows.size() + reservations.size()) / kRowsForAConnection;
  const size_t connections = std::clamp<size_t>(worthwhile, 1, connections_);
  const size_t for_reservations =
      reservations.size() >= kRowsForAConnection / 2 ? connections / 2 : 0;
  const size_t for_flows = connections - for_reservations;

  std::list<SideWriter> sides;
  const auto share = [&](const Upsert& rows, size_t first_part, size_t parts) {
    for (size_t part = first_part; part < parts; ++part) {
      sides.emplace_back(
          *pool_, [&rows, part, parts](Sql& side) { rows.Send(side, part, parts); },
          sql.connection());
    }
  };
  share(reservations, 0, for_reservations);
  share(flows, 1, for_flows);
  flows.Send(sql, 0, for_flows);
  if (for_reservations == 0) reservations.Send(sql);
  flows_.SendRest(sql);
  reservations_.SendRest(sql);
  counters_.Send(sql);
  records_.Send(sql);
  Upsert parts("changed_part", kPartColumns);
  for (const std::string& sku : changed_parts_) parts.Add({sku, ends_.writer});
  parts.Send(sql);

  if (!sides.empty()) sql.Run();
  for (SideWriter& side : sides) side.AwaitWritten();
  for (SideWriter& side : sides) side.StartCommit();
  for (SideWriter& side : sides) {
    if (!side.AwaitCommitted()) side.work()(sql);
  }
}

TableEnds TableWriter::Write(Sql& sql) {
  rows_.Select(sql, keys_);
  reservations_.SelectSerials(sql, careful_);
  sql.Run();
  const int64_t next_flow = ends_.flow_id + 1;
  ends_.serial = reservations_.NumberNew(ends_.serial);
  for (const Change& change : changes_) Apply(change);

  NumberLevels(sql.connection(), flows_.unnumbered());
  for (const auto& [level, number] : flows_.unnumbered()) counters_.SetLevelNumber(level, number);
  flows_.MakeRows();
  reservations_.MakeRows(next_flow, ends_.writer);
  Send(sql);
  return ends_;
}

}  // namespace inventoryd
