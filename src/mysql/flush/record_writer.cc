#include "mysql/flush/record_writer.h"

#include <deque>

#include "mysql/client/upsert.h"

namespace inventoryd {
namespace {

constexpr auto kReservationColumns = std::to_array<Column>({{"reservation_id", Column::kFixed},
                                                            {"state"},
                                                            {"order_id", Column::kFixed, true},
                                                            {"buyer_id", Column::kFixed, true},
                                                            {"create_time", Column::kFixed},
                                                            {"expire_time"},
                                                            {"record"}});
constexpr auto kLotColumns =
    std::to_array<Column>({{"sku", Column::kFixed}, {"lot"}, {"reservation_id", Column::kFixed}});
constexpr auto kTransferColumns = std::to_array<Column>({{"transfer_id", Column::kFixed},
                                                         {"state"},
                                                         {"from_warehouse", Column::kFixed},
                                                         {"to_warehouse", Column::kFixed},
                                                         {"overdue_time"},
                                                         {"record"}});
constexpr auto kSkuColumns =
    std::to_array<Column>({{"sku", Column::kFixed},
                           {"safety_stock", Column::kChanging, true},
                           {"low_stock_threshold", Column::kChanging, true},
                           {"buyer_limit", Column::kChanging, true},
                           {"campaign", Column::kChanging, true},
                           {"record"}});
constexpr auto kWarehouseColumns = std::to_array<Column>(
    {{"warehouse", Column::kFixed}, {"kind"}, {"priority"}, {"buffer"}, {"max_feed_age_micros"}});
constexpr auto kRequestColumns = std::to_array<Column>({{"rpc", Column::kFixed},
                                                        {"scope", Column::kFixed},
                                                        {"request_id", Column::kFixed},
                                                        {"record"}});

// The ENUM columns list their values in the order of the API's numbers.
class RecordRows {
 public:
  void Add(std::string_view key, std::string_view bytes) {
    Message* record = PrototypeOf(key).New(&arena_);
    if (!record->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      throw MysqlError("the journal holds a damaged " + Describe(key));
    }
    std::string& column = columns_.emplace_back();
    column.reserve(bytes.size() + sizeof(uint32_t));
    AppendChecksum(column.append(bytes));
    const KeyParts ids = PartsOf(key);
    const Blob blob{column};
    switch (KindOf(key)) {
      case KeyKind::kReservation:
        return AddHold(static_cast<const stored::Reservation&>(*record), blob);
      case KeyKind::kTransfer:
        return AddTransfer(static_cast<const stored::Transfer&>(*record).transfer(), blob);
      case KeyKind::kSku:
        return AddSku(ids[0], static_cast<const stored::Sku&>(*record).policy(), blob);
      case KeyKind::kWarehouses:
        return AddWarehouses(static_cast<const stored::Warehouses&>(*record));
      default:
        return requests_.Add({ids[0], ids[1], ids[2], blob});
    }
  }

  void Send(Sql& sql) const {
    for (const Upsert* rows : {&holds_, &lots_, &transfers_, &skus_, &warehouses_, &requests_}) {
      rows->Send(sql);
    }
  }

 private:
  void AddHold(const stored::Reservation& hold, Blob blob) {
    const v1::Reservation& it = hold.reservation();
    const Time created = FromMicros(hold.create_time());
    holds_.Add({it.reservation_id(), int64_t{it.state()}, it.order_id(), it.buyer_id(), created,
                it.has_expire_time() ? ToTime(it.expire_time()) : created, blob});
    for (const v1::Allocation& allocation : it.allocations()) {
      if (allocation.lot().empty()) continue;
      lots_.Add({allocation.sku(), allocation.lot(), it.reservation_id()});
    }
  }

  void AddTransfer(const v1::Transfer& it, Blob blob) {
    const bool awaited = it.has_due_time() && it.state() <= v1::Transfer::STATE_IN_TRANSIT;
    transfers_.Add({it.transfer_id(), int64_t{it.state()}, it.from_warehouse(), it.to_warehouse(),
                    awaited ? Cell(ToTime(it.due_time())) : Cell(nullptr), blob});
  }

  void AddSku(std::string_view id, const v1::SkuPolicy& it, Blob blob) {
    skus_.Add(
        {id, it.safety_stock(), it.low_stock_threshold(), it.buyer_limit(), it.campaign(), blob});
  }

  void AddWarehouses(const stored::Warehouses& list) {
    for (const v1::Warehouse& it : list.warehouses()) {
      warehouses_.Add({it.warehouse(), int64_t{it.kind()}, int64_t{it.priority()}, it.buffer(),
                       Length(it.max_feed_age()).count()});
    }
  }

  Arena arena_;
  std::deque<std::string> columns_;
  Upsert holds_{"reservation", kReservationColumns};
  Upsert lots_{"reservation_lot", kLotColumns};
  Upsert transfers_{"transfer", kTransferColumns};
  Upsert skus_{"sku", kSkuColumns};
  Upsert warehouses_{"warehouse", kWarehouseColumns};
  Upsert requests_{"request", kRequestColumns};
};

}  // namespace

void WriteRecords(Sql& sql, std::span<const Change> changes, Records which) {
  // In the order in which they first came, which gives the serials.
  std::vector<const stored::RecordWrite*> latest;
  ViewMap<size_t> places;
  for (const Change& change : changes) {
    for (const stored::RecordWrite& write : change.entry->records()) {
      const bool is_hold = KindOf(write.key()) == KeyKind::kReservation;
      if (which == (is_hold ? Records::kAllButHolds : Records::kHolds)) continue;
      const auto [place, is_new] = places.try_emplace(write.key(), latest.size());
      (is_new ? latest.emplace_back() : latest[place->second]) = &write;
    }
  }
  RecordRows rows;
  for (const stored::RecordWrite* write : latest) rows.Add(write->key(), write->value());
  rows.Send(sql);
}

}  // namespace inventoryd
