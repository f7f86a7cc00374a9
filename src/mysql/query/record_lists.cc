// Reservations and transfers.
#include <absl/strings/str_split.h>

#include "domain/orders/reservation_edit.h"
#include "domain/orders/waiting_list.h"
#include "mysql/query/flow_search.h"
#include "mysql/query/lists.h"
#include "mysql/query/page_fill.h"
#include "mysql/rows/reservation_row.h"

namespace inventoryd {
namespace {

// One index finds the rows and the other filters sift them; these bound that.
constexpr int kMaxSiftRounds = 20;
constexpr int kSiftedAtOnce = 1'000;
constexpr int64_t kScannedAtOnce = 20'000;
constexpr int kOpenBlocksAtOnce = 16;

bool Matches(const v1::ListReservationsRequest& filter, const v1::Reservation& reservation) {
  const auto has = [&](const v1::Allocation& it) {
    return (it.sku() == filter.sku() || it.kit() == filter.sku()) &&
           (filter.lot().empty() ||
            (it.lot() == filter.lot() && it.frozen() + it.sold() > it.cancelled()));
  };
  const auto& allocations = reservation.allocations();
  return (filter.order_id().empty() || filter.order_id() == reservation.order_id()) &&
         (filter.state() == 0 || filter.state() == reservation.state()) &&
         (filter.sku().empty() || std::ranges::any_of(allocations, has));
}

template <class Record>
Record ParseListed(const Key& key, std::optional<std::string_view> bytes) {
  Record record;
  if (!bytes || !ParseWhole(*bytes, record))
    throw DamagedRow("the stored row of " + Describe(key) + " is damaged");
  return record;
}

Sql& SelectReservations(Sql& sql) {
  SelectReservationColumns(sql << "SELECT reservation_id,");
  return sql << " FROM reservation";
}

stored::Reservation ReadListed(Row& row) {
  const std::string_view id = row.Text();
  return ParseListed<stored::Reservation>(ReservationKey(id), ReadReservation(id, row));
}

// Each step goes on from the page's cursor, and returns false at the end of the list.
class ReservationList {
 public:
  ReservationList(Sql& sql, const v1::ListReservationsRequest& filter, const Page& page,
                  v1::ListReservationsResponse& response)
      : sql_(sql),
        filter_(filter),
        response_(response),
        fill_(page, *response.mutable_reservations()),
        limit_(page.size + 1),
        last_serial_(RunForNumber(sql << "SELECT last_serial FROM flush_state")) {}

  std::string Run() {
    // The table of lots has a kit's orders too.
    const bool by_lot =
        !filter_.lot().empty() ||
        (!filter_.sku().empty() &&
         RunForNumber(sql_ << "SELECT is_kit FROM sku WHERE sku=" << filter_.sku()) != 0);
    for (int round = 0; round < kMaxSiftRounds; ++round, limit_ = kSiftedAtOnce) {
      const bool goes_on = filter_.waiting() || filter_.left_short() ? ByWaitingList()
                           : !filter_.order_id().empty()             ? ByOrder()
                           : by_lot                                  ? ByLot()
                           : !filter_.sku().empty()                  ? BySku()
                                                                     : BySerial();
      if (fill_.full() || !goes_on) return fill_.Finish();
    }
    fill_.Finish();
    return fill_.cursor();
  }

 private:
  int64_t after() const { return NumberIn(fill_.cursor()); }

  void Offer(std::string cursor, const v1::Reservation& reservation) {
    const auto& listed = response_.reservations();
    // A run of flows gives its reservation once for each level.
    const bool repeated =
        !listed.empty() && listed.rbegin()->reservation_id() == reservation.reservation_id();
    if (repeated || !Matches(filter_, reservation)) {
      fill_.Skip(std::move(cursor));
    } else if (v1::Reservation* next = fill_.Next(std::move(cursor))) {
      *next = reservation;
    }
  }

  // Ends a SELECT of reservations, and runs it. Returns whether it reached the limit.
  bool OfferRows(const char* order, bool id_is_cursor = false) {
    int rows = 0;
    sql_ << " AND serial<=" << last_serial_ << " ORDER BY " << order << " LIMIT " << limit_
         << [&](Row& row) {
              ++rows;
              if (fill_.full()) return;
              const stored::Reservation record = ReadListed(row);
              Offer(id_is_cursor ? record.reservation().reservation_id()
                                 : std::to_string(record.serial()),
                    record.reservation());
            };
    sql_.Run();
    return rows == limit_;
  }

  bool ByOrder() {
    if (RunForNumber(sql_ << "SELECT 1 FROM upgrade_task WHERE task='orders'") != 0) {
      SelectReservations(sql_) << " FORCE INDEX (by_order) WHERE order_id=" << filter_.order_id();
    } else {
      SelectReservations(sql_) << " JOIN reservation_order USING (serial) WHERE order_crc="
                               << Crc32(filter_.order_id());
    }
    sql_ << " AND serial>" << after();
    return OfferRows("serial");
  }

  bool ByLot() {
    SelectReservations(sql_) << " JOIN reservation_lot USING (reservation_id) WHERE sku="
                             << filter_.sku() << " AND lot=" << filter_.lot()
                             << " AND reservation_lot.reservation_id>" << fill_.cursor();
    return OfferRows("reservation_lot.reservation_id", /*id_is_cursor=*/true);
  }

  // A few at a time, since one reservation can be large. It stops once the page is full.
  void EachReservation(std::span<const std::string> ids,
                       absl::FunctionRef<void(size_t index, const stored::Reservation&)> visit) {
    constexpr size_t kReadAtOnce = 100;
    for (size_t first = 0; first < ids.size() && !fill_.full(); first += kReadAtOnce) {
      const auto some = ids.subspan(first, std::min(kReadAtOnce, ids.size() - first));
      TextMap<stored::Reservation> found;
      Among(SelectReservations(sql_) << " FORCE INDEX (by_id) WHERE reservation_id", some)
          << [&](Row& row) {
               stored::Reservation record = ReadListed(row);
               found[record.reservation().reservation_id()].Swap(&record);
             };
      sql_.Run();
      for (size_t index = first; const std::string& id : some) visit(index++, found[id]);
    }
  }

  // Those at the end of a list are the ones left short. The cursor is the last place, how many
  // items are still to be listed, and the warehouse.
  bool ByWaitingList() {
    const std::vector<std::string> cursor = absl::StrSplit(fill_.cursor(), absl::MaxSplits(' ', 2));
    const bool goes_on = cursor.size() == 3 && NumberIn(cursor[0]) > 0;
    std::string warehouse = cursor.size() == 3 ? cursor[2] : "";
    std::optional<stored::WaitingList> list;
    sql_ << "SELECT warehouse, record FROM waiting_list WHERE sku=" << filter_.sku()
         << " AND page=''" << (filter_.left_short() ? " AND left_short>0" : "") << " AND warehouse"
         << (goes_on ? ">=" : ">") << warehouse << " ORDER BY warehouse LIMIT 1" << [&](Row& row) {
              warehouse = row.Text();
              list = ParseListed<stored::WaitingList>(WaitingListKey(filter_.sku(), warehouse),
                                                      WithoutChecksum(row.Text()));
            };
    sql_.Run();
    if (!list) return false;
    const bool resumes = goes_on && warehouse == cursor[2];
    const int64_t end = std::min(resumes ? NumberIn(cursor[0]) : list->end(), list->end());
    const int64_t first = std::min(std::max(list->first(), end - limit_), end);
    const int64_t all = filter_.left_short() ? list->left_short() : kMaxTotal;
    int64_t to_list = resumes ? NumberIn(cursor[1]) : all;
    const auto cursor_at = [&](int64_t place) {
      return std::format("{} {} {}", place, to_list, warehouse);
    };

    EachReservation(WaitingIds(warehouse, first, end), [&](size_t index, const auto& order) {
      const int64_t place = end - 1 - static_cast<int64_t>(index);
      if (to_list == 0 || HasLeftPlace(order, filter_.sku(), warehouse, place)) return;
      int64_t items = 0;
      for (const v1::Allocation& own : order.reservation().allocations())
        items += WaitsAt(own, filter_.sku(), warehouse) ? own.waiting() : 0;
      to_list -= std::min(to_list, items);
      if (items > 0) Offer(cursor_at(place), order.reservation());
    });
    fill_.Skip(cursor_at(to_list > 0 && first > list->first() ? first : 0));
    return true;
  }

  // The newest first.
  std::vector<std::string> WaitingIds(const std::string& warehouse, int64_t first, int64_t end) {
    std::vector<Key> keys;
    for (int64_t place = first; place < end; ++place)
      keys.push_back(WaitingPageKey(filter_.sku(), warehouse, place));
    KnownRows pages;
    pages.Select(sql_, keys);
    sql_.Run();
    std::vector<std::string> ids;
    stored::WaitingList page;
    for (int64_t place = end - 1; place >= first; --place) {
      const auto index = static_cast<int>(place % kIdsInPage);
      const Key& key = keys[place - first];
      if (ids.empty() || index == kIdsInPage - 1)
        page = ParseListed<stored::WaitingList>(key, pages.RecordAt(key).bytes);
      ids.push_back(index < page.reservation_ids_size() ? page.reservation_ids(index) : "");
    }
    return ids;
  }

  // A reservation has one run of "freeze" flows for each of its SKUs.
  bool BySku() {
    FlowLog log(sql_);
    if (log.archived_flow() > 0) SetTime(response_.mutable_archived_until(), log.archived_time());
    FlowRange range{std::max(after(), log.archived_flow()), log.last_flow_id()};
    v1::ListFlowsRequest of_sku;
    of_sku.set_sku(filter_.sku());
    std::vector<std::string> flow_ids;
    std::vector<std::string> ids;
    SearchFlows(log, of_sku, range, 3 * limit_, [&](const v1::Flow& flow) {
      if (flow.kind() != "freeze") return;
      flow_ids.push_back(flow.flow_id());
      ids.push_back(flow.reference());
    });
    EachReservation(
        ids, [&](size_t index, const auto& it) { Offer(flow_ids[index], it.reservation()); });
    fill_.Skip(std::to_string(range.cursor()));
    return !range.empty();
  }

  bool BySerial() {
    if (after() >= last_serial_) return false;
    int64_t last = 0;
    if (filter_.state() == v1::Reservation::STATE_FROZEN) {
      last = SelectOpenHolds(sql_, after());
    } else {
      const int64_t first =
          RunForNumber(sql_ << "SELECT MIN(serial) FROM reservation WHERE serial>" << after());
      if (first == 0) return false;
      last = first + kScannedAtOnce;
      SelectReservations(sql_) << " FORCE INDEX (PRIMARY) WHERE serial BETWEEN " << first << " AND "
                               << last;
      if (filter_.state() != 0) sql_ << " AND state=" << static_cast<int>(filter_.state());
    }
    if (last == 0) return false;
    if (!OfferRows("serial")) fill_.Skip(std::to_string(std::min(last, last_serial_)));
    return true;
  }

  Sql& sql_;
  const v1::ListReservationsRequest& filter_;
  v1::ListReservationsResponse& response_;
  PageFill<v1::Reservation> fill_;
  int limit_;
  const int64_t last_serial_;  // Rows above it may have gaps, and may yet get other serials.
};

}  // namespace

int64_t SelectOpenHolds(Sql& sql, int64_t serial) {
  std::vector<int64_t> blocks;
  sql << "SELECT block FROM reservation_due FORCE INDEX (PRIMARY) WHERE block>="
      << ((serial + 1) >> kDueBlockBits) << " ORDER BY block LIMIT " << kOpenBlocksAtOnce
      << [&](Row& row) { blocks.push_back(row.Int()); };
  sql.Run();
  if (blocks.empty()) return 0;
  SelectReservations(sql) << " FORCE INDEX (PRIMARY) WHERE state='frozen' AND serial>" << serial
                          << " AND (FALSE";
  int64_t last = 0;
  for (const int64_t block : blocks) {
    last = ((block + 1) << kDueBlockBits) - 1;
    sql << " OR serial BETWEEN " << (block << kDueBlockBits) << " AND " << last;
  }
  sql << ")";
  return last;
}

std::string ListReservations(Sql& sql, const v1::ListReservationsRequest& filter, const Page& page,
                             v1::ListReservationsResponse& response) {
  return ReservationList(sql, filter, page, response).Run();
}

std::string ListTransfers(Sql& sql, const v1::ListTransfersRequest& filter, const Page& page,
                          v1::ListTransfersResponse& response) {
  const auto select = [&](const char* index, const char* end) {
    sql << "(SELECT transfer_id, record, ";
    if (filter.overdue()) sql << MicrosOf{"overdue_time"} << ", ";
    sql << "serial FROM transfer FORCE INDEX (" << index << ") WHERE TRUE";
    if (filter.state() != 0) sql << " AND state=" << static_cast<int>(filter.state());
    if (end != nullptr) {
      sql << " AND " << end << "=" << filter.warehouse();
    } else if (!filter.warehouse().empty()) {
      sql << " AND " << filter.warehouse() << " IN (from_warehouse, to_warehouse)";
    }
    if (filter.overdue()) {
      AfterTimeAnd<int64_t>(sql << " AND overdue_time<" << page.now, "overdue_time", "serial",
                            page.after);
    } else {
      sql << " AND serial>" << NumberIn(page.after) << " ORDER BY serial";
    }
    sql << " LIMIT " << page.size + 1 << ")";
  };
  if (filter.overdue()) {
    select("by_overdue_time", nullptr);
  } else if (filter.state() != 0 || filter.warehouse().empty()) {
    select(filter.state() != 0 ? "by_state" : "PRIMARY", nullptr);
  } else {
    select("by_source", "from_warehouse");
    sql << " UNION ALL ";
    select("by_destination", "to_warehouse");
    sql << " ORDER BY serial LIMIT " << page.size + 1;
  }
  PageFill fill(page, *response.mutable_transfers());
  sql << [&](Row& row) {
    const Key key = ReadKey(KeyKind::kTransfer, row);
    auto record = ParseListed<stored::Transfer>(key, WithoutChecksum(row.Text()));
    v1::Transfer* transfer = fill.Next(filter.overdue() ? CursorOf(row) : std::string(row.Text()));
    if (transfer != nullptr) *transfer = std::move(*record.mutable_transfer());
  };
  sql.Run();
  return fill.Finish();
}

}  // namespace inventoryd
