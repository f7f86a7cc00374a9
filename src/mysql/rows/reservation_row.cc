#include "mysql/rows/reservation_row.h"

#include "domain/repeats.h"

namespace inventoryd {
namespace {

uint32_t ChecksumOf(std::string_view rest, const ReservationColumns& it) {
  Fingerprint digest;
  digest.Add(it.id).Add(it.state).Add(it.order_id).Add(it.buyer_id);
  digest.Add(Micros(it.create_time)).Add(Micros(it.expire_time)).Add(rest);
  return static_cast<uint32_t>(digest.value());
}

}  // namespace

ReservationColumns ColumnsOf(const stored::Reservation& record) {
  const v1::Reservation& it = record.reservation();
  const Time created = FromMicros(record.create_time());
  return {
      it.reservation_id(), it.state(), it.order_id(),
      it.buyer_id(),       created,    it.has_expire_time() ? ToTime(it.expire_time()) : created};
}

std::string PackReservation(stored::Reservation& record) {
  const ReservationColumns columns = ColumnsOf(record);
  v1::Reservation* whole = record.unsafe_arena_release_reservation();
  v1::Reservation* rest = New<v1::Reservation>(record.GetArena());
  rest->set_version(whole->version());
  const auto swap_lists = [&] {
    rest->mutable_allocations()->Swap(whole->mutable_allocations());
    rest->mutable_kits()->Swap(whole->mutable_kits());
  };
  swap_lists();
  record.unsafe_arena_set_allocated_reservation(rest);
  const int64_t serial = record.serial();
  record.clear_serial();
  record.clear_create_time();

  std::string bytes;
  bytes.reserve(record.ByteSizeLong() + sizeof(uint32_t));
  record.AppendToString(&bytes);
  AppendRaw(bytes, ChecksumOf(bytes, columns));

  swap_lists();
  record.unsafe_arena_set_allocated_reservation(whole);
  record.set_serial(serial);
  record.set_create_time(Micros(columns.create_time));
  return bytes;
}

void SelectReservationColumns(Sql& sql) {
  sql << "serial,state+0,order_id,buyer_id," << MicrosOf{"create_time"} << ","
      << MicrosOf{"expire_time"} << ",record";
}

// Serialised messages that stand one after another parse as their merger.
std::optional<std::string> ReadReservation(std::string_view id, Row& row) {
  thread_local stored::Reservation more;
  more.Clear();
  more.set_serial(row.Int());
  const ReservationColumns columns{id, row.Int(), row.Text(), row.Text(), row.When(), row.When()};
  const std::string_view column = row.Text();
  std::string bytes(column.substr(0, column.size() - std::min(column.size(), sizeof(uint32_t))));
  std::string checksum;
  AppendRaw(checksum, ChecksumOf(bytes, columns));
  if (column.ends_with(checksum)) {
    more.set_create_time(Micros(columns.create_time));
    v1::Reservation& it = *more.mutable_reservation();
    *it.mutable_reservation_id() = id;
    it.set_state(static_cast<v1::Reservation::State>(columns.state));
    *it.mutable_order_id() = columns.order_id;
    *it.mutable_buyer_id() = columns.buyer_id;
    if (columns.expire_time != columns.create_time)
      SetTime(it.mutable_expire_time(), columns.expire_time);
  } else if (!WithoutChecksum(column)) {
    return std::nullopt;
  }
  more.AppendToString(&bytes);
  return bytes;
}

}  // namespace inventoryd
