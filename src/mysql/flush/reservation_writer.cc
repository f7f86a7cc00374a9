#include "mysql/flush/reservation_writer.h"

#include <map>

#include "mysql/rows/layout.h"

namespace inventoryd {
namespace {

constexpr auto ReservationColumnsAs(Column::Role changing, Column::Role rising) {
  return std::to_array<Column>({{"serial", Column::kFixed},
                                {"reservation_id", Column::kFixed},
                                {"state", changing},
                                {"order_id", Column::kFixed, true},
                                {"buyer_id", Column::kFixed, true},
                                {"create_time", Column::kFixed},
                                {"expire_time", changing},
                                {"record", changing},
                                {"first_flow", Column::kFixed, true},
                                {"second_flow", rising, true}});
}
constexpr size_t kRowsWorthSorting = 256;
constexpr auto kNewReservation = ReservationColumnsAs(Column::kFixed, Column::kFixed);
constexpr auto kChangedReservation = ReservationColumnsAs(Column::kChanging, Column::kRising);
constexpr auto kDueColumns =
    std::to_array<Column>({{"block", Column::kFixed}, {"due", Column::kFalling}, {"writer"}});
constexpr auto kOrderColumns =
    std::to_array<Column>({{"order_crc", Column::kFixed}, {"serial", Column::kFixed}});
constexpr auto kTakenLotColumns =
    std::to_array<Column>({{"sku", Column::kFixed}, {"lot"}, {"reservation_id", Column::kFixed}});

}  // namespace

ReservationWriter::ReservationWriter()
    : new_rows_("reservation", kNewReservation),
      changed_rows_("reservation", kChangedReservation),
      due_("reservation_due", kDueColumns),
      orders_("reservation_order", kOrderColumns),
      lots_("reservation_lot", kTakenLotColumns) {}

void ReservationWriter::Add(const stored::RecordWrite& write) {
  const auto [place, is_first] = places_.try_emplace(PartsOf(write.key())[0], written_.size());
  if (is_first) written_.push_back({.is_new = write.creates()});
  written_[place->second].write = &write;
}

ReservationWriter::Written* ReservationWriter::Find(std::string_view id) {
  const auto place = places_.find(id);
  return place != places_.end() ? &written_[place->second] : nullptr;
}

void ReservationWriter::SelectSerials(Sql& sql, bool all) {
  std::vector<std::string_view> unknown;
  for (Written& it : written_) {
    it.record = New<stored::Reservation>(&arena_);
    if (!ParseWhole(it.write->value(), *it.record)) {
      throw MysqlError("the journal holds a damaged " + Describe(it.write->key()));
    }
    it.serial = all ? 0 : it.record->serial();
    if (all || (!it.is_new && it.serial == 0)) unknown.emplace_back(it.write->key());
  }
  InChunks(unknown, [&](std::span<const std::string_view> keys) {
    WhereKeys(sql << "SELECT reservation_id, serial FROM reservation FORCE INDEX (by_id)", keys);
    sql << [this](Row& row) {
      Written* it = Find(row.Text());
      it->serial = row.Int();
    };
  });
}

int64_t ReservationWriter::NumberNew(int64_t last_serial) {
  in_order_.reserve(written_.size());
  for (Written& it : written_) in_order_.push_back(&it);
  // Neighbours in an index share the way to their page, which is most of what a row costs.
  if (written_.size() >= kRowsWorthSorting) {
    std::ranges::sort(in_order_, {},
                      [](const Written* it) { return std::tie(it->serial, it->write->key()); });
  }
  for (Written* it : in_order_) {
    it->is_new = it->serial == 0;
    if (it->is_new) it->serial = ++last_serial;
  }
  return last_serial;
}

std::vector<std::string> ReservationWriter::NewIds() const {
  std::vector<std::string> ids;
  ids.reserve(new_rows_.size());
  for (const Written* it : in_order_) {
    if (it->is_new) ids.push_back(it->record->reservation().reservation_id());
  }
  return ids;
}

void ReservationWriter::MakeRows(int64_t next_flow, int64_t writer) {
  std::map<int64_t, Time> due;
  packed_.reserve(written_.size());
  std::vector<std::pair<int64_t, int64_t>> orders;
  for (const Written* next : in_order_) {
    const Written& it = *next;
    const Blob record{packed_.emplace_back(PackReservation(*it.record))};
    const ReservationColumns columns = ColumnsOf(*it.record);
    const int64_t first_flow = it.is_new && it.first_flows[0] == 0 ? next_flow : it.first_flows[0];
    (it.is_new ? new_rows_ : changed_rows_)
        .Add({it.serial, columns.id, columns.state, columns.order_id, columns.buyer_id,
              columns.create_time, columns.expire_time, record, first_flow, it.first_flows[1]});
    if (it.is_new && !columns.order_id.empty())
      orders.emplace_back(Crc32(columns.order_id), it.serial);
    if (columns.state == v1::Reservation::STATE_FROZEN) {
      Time& first = due.try_emplace(due.end(), it.serial >> kDueBlockBits, Time::max())->second;
      first = std::min(first, columns.expire_time);
    }
    for (const v1::Allocation& allocation : it.record->reservation().allocations()) {
      if (!allocation.lot().empty()) lots_.Add({allocation.sku(), allocation.lot(), columns.id});
    }
    // A kit has no flows by which to find its orders.
    for (const v1::Kit& kit : it.record->reservation().kits())
      lots_.Add({kit.sku(), std::string_view(""), columns.id});
  }
  std::ranges::sort(orders);
  for (const auto& [crc, serial] : orders) orders_.Add({crc, serial});
  for (const auto& [block, time] : due) due_.Add({block, time, writer});
}

void ReservationWriter::SendRest(Sql& sql) const {
  for (const Upsert* rows : {&changed_rows_, &due_, &orders_, &lots_}) rows->Send(sql);
}

}  // namespace inventoryd
