#include "mysql/rows.h"

#include <algorithm>
#include <charconv>

namespace inventoryd {
namespace {

// MariaDB turns a list of 1,000 into a subquery.
constexpr size_t kMaxInList = 900;

void InKeyList(Sql& sql, std::span<const std::string_view> keys) {
  const char* separator = " IN (";
  for (const std::string_view key : keys) {
    const KeyParts parts = PartsOf(key);
    (sql << std::exchange(separator, ",")).Tuple(parts[0], parts[1], parts[2]);
  }
  sql << ")";
}

Key KeyOfRow(KeyKind kind, Row& row) {
  const KeyParts parts{row.Text(), row.Text(), row.Text()};
  return MakeKey(kind, parts[0], parts[1], parts[2]);
}

template <class Map>
std::vector<std::string_view> KeysOf(const Map& map) {
  std::vector<std::string_view> keys;
  keys.reserve(map.size());
  for (const auto& [key, value] : map) keys.emplace_back(key);
  return keys;
}

}  // namespace

Head HeadOf(Row& row) {
  return {.last = {row.Int(), row.Int()},
          .epoch = {row.Int(), row.Int()},
          .sealed = row.Int() != 0,
          .units = static_cast<int>(row.Int()),
          .generation = row.Int(),
          .term = row.Int(),
          .checkpoint = row.Int(),
          .unflushed = row.Int()};
}

void SelectHead(Sql& sql, int unit, Head& head) {
  sql << kHeadColumns << kHeadTables << " WHERE unit=" << unit
      << [&head](Row& row) { head = HeadOf(row); };
}

void SelectHeads(Sql& sql, std::vector<Head>& heads) {
  sql << kHeadColumns << kHeadTables << " WHERE unit<h.units ORDER BY unit"
      << [&heads](Row& row) { heads.push_back(HeadOf(row)); };
}

Counter Buckets::Total() const {
  Counter total{};
  for (const Stored& row : rows) total += row.value;
  return Arrived(total);
}

Counter Buckets::In(const Scope& scope, std::string_view key) const {
  if (scope.units == 1) return Total();
  Counter own{};
  std::array<int64_t, kMaxUnits> others{};
  for (const Stored& row : rows) {
    if (row.unit % scope.units == scope.unit) {
      own += row.value;
    } else {
      others[row.unit % scope.units] += row.value[kFree];
    }
  }
  // An allowance's keeper starts from the limit, so there a negative figure is no debt.
  if (KindOf(key) == KeyKind::kAllowance) others[UnitOf(key, scope.units)] = 0;
  for (const int64_t free : others) own[kLien] += std::max<int64_t>(-free, 0);
  return own;
}

void InChunks(std::span<const std::string_view> ids,
              absl::FunctionRef<void(std::span<const std::string_view>)> statement) {
  for (size_t start = 0; start < ids.size(); start += kMaxInList) {
    statement(ids.subspan(start, std::min(kMaxInList, ids.size() - start)));
  }
}

void Among(Sql& sql, std::span<const std::string_view> ids, Spread spread) {
  if (spread == Spread::kAdjacent) {
    sql << " BETWEEN " << ids.front() << " AND " << ids.back();
    return;
  }
  const char* separator = " IN (";
  for (const std::string_view id : ids) sql << std::exchange(separator, ",") << id;
  sql << ")";
}

void SelectSkus(Sql& sql, SkuRowsById& skus, Spread spread) {
  std::vector<std::string_view> unread;
  for (auto& [id, rows] : skus) {
    if (!std::exchange(rows.selected, true)) unread.emplace_back(id);
  }
  std::ranges::sort(unread);
  InChunks(unread, [&](std::span<const std::string_view> ids) {
    Among(sql << "SELECT sku, record FROM sku FORCE INDEX (PRIMARY) WHERE sku", ids, spread);
    sql << [&skus](Row& row) {
      SkuRows& sku = skus[row.Text()];
      const std::optional<std::string_view> bytes = WithoutChecksum(row.Text());
      sku.damaged = !bytes;
      if (bytes) sku.record = *bytes;
    };
    sql << "SELECT sku, warehouse, lot, unit, available - shortfall, frozen, sold, incoming, "
           "unshipped, moved, gains FROM inventory_batch FORCE INDEX (PRIMARY) WHERE sku";
    Among(sql, ids, spread);
    sql << [&skus](Row& row) {
      const Key level = KeyOfRow(KeyKind::kLevel, row);
      Buckets::Stored bucket{static_cast<int>(row.Int()), {}};
      for (int slot = kFree; slot <= kGains; ++slot) bucket.value[slot] = row.Int();
      skus[PartsOf(level)[0]].levels[level].rows.push_back(bucket);
    };
  });
}

void SelectAllowances(Sql& sql, TextMap<Buckets>& allowances) {
  InChunks(KeysOf(allowances), [&](std::span<const std::string_view> keys) {
    sql << "SELECT sku, campaign, buyer_id, unit, balance, moved, gains FROM buyer_allowance "
           "FORCE INDEX (PRIMARY) WHERE (sku, campaign, buyer_id)";
    InKeyList(sql, keys);
    sql << [&allowances](Row& row) {
      Buckets& buckets = allowances[KeyOfRow(KeyKind::kAllowance, row)];
      Buckets::Stored bucket{static_cast<int>(row.Int()), {}};
      for (const Slot slot : {kFree, kMoved, kGains}) bucket.value[slot] = row.Int();
      buckets.rows.push_back(bucket);
    };
  });
}

void SelectWarehouses(Sql& sql, stored::Warehouses& warehouses) {
  sql << "SELECT warehouse, kind + 0, priority, buffer, max_feed_age_micros FROM warehouse "
         "ORDER BY warehouse"
      << [&warehouses](Row& row) {
           v1::Warehouse& warehouse = *warehouses.add_warehouses();
           *warehouse.mutable_warehouse() = row.Text();
           warehouse.set_kind(static_cast<v1::Warehouse::Kind>(row.Int()));
           warehouse.set_priority(static_cast<int32_t>(row.Int()));
           warehouse.set_buffer(row.Int());
           if (const std::chrono::microseconds age(row.Int()); age.count() > 0) {
             SetLength(warehouse.mutable_max_feed_age(), age);
           }
         };
}

int64_t NumberIn(std::string_view cursor) {
  int64_t number = 0;
  std::from_chars(cursor.data(), cursor.data() + cursor.size(), number);
  return number;
}

void AfterTimeAndSerial(Sql& sql, const char* column, const std::string& cursor) {
  if (!cursor.empty()) {
    const Time time = FromMicros(NumberIn(cursor));
    sql << " AND (" << column << ">" << time << " OR (" << column << "=" << time << " AND serial>"
        << NumberIn(cursor.substr(cursor.find(' ') + 1)) << "))";
  }
  sql << " ORDER BY " << column << ", serial";
}

std::string TimeAndSerialOf(Row& row) {
  std::string cursor(row.Text());
  return cursor.append(" ").append(row.Text());
}

void AddLevelRow(Row& row, LevelSums& sums) {
  Counter& sum = sums[KeyOfRow(KeyKind::kLevel, row)];
  for (int slot = kFree; slot <= kUnshipped; ++slot) sum[slot] += row.Int();
}

void ReadQuantities(Row& row, v1::Quantities& quantities) {
  quantities.set_available(row.Int());
  quantities.set_shortfall(row.Int());
  quantities.set_frozen(row.Int());
  quantities.set_sold(row.Int());
  quantities.set_incoming(row.Int());
  quantities.set_unshipped(row.Int());
}

void SelectFlowSums(Sql& sql, std::span<const std::string> skus, int64_t flow_id, LevelSums& sums,
                    Spread spread, const char* and_also) {
  const std::vector<std::string_view> all(skus.begin(), skus.end());
  InChunks(all, [&](std::span<const std::string_view> ids) {
    sql << "SELECT " << kFlowSumColumns << " FROM inventory_log FORCE INDEX (by_sku) WHERE sku";
    Among(sql, ids, spread);
    sql << " AND flow_id>" << flow_id << and_also
        << " AND warehouse<>'' GROUP BY sku, warehouse, lot"
        << [&sums](Row& row) { AddLevelRow(row, sums); };
  });
}

bool ParseRecord(std::string_view column, Message& record) {
  const std::optional<std::string_view> bytes = WithoutChecksum(column);
  return bytes && record.ParseFromArray(bytes->data(), static_cast<int>(bytes->size()));
}

KeyLoad::KeyLoad(Sql& sql, std::span<const Key> keys, SkuRowsById& skus)
    : keys_(keys), skus_(skus) {
  std::vector<std::string_view> holds;
  std::vector<std::string_view> shipments;
  std::vector<std::string_view> receipts;
  for (const Key& key : keys) {
    const KeyKind kind = KindOf(key);
    if (kind == KeyKind::kReservation) {
      holds.push_back(PartsOf(key)[0]);
    } else if (kind == KeyKind::kTransfer) {
      shipments.push_back(PartsOf(key)[0]);
    } else if (kind == KeyKind::kReceipt) {
      receipts.emplace_back(key);
    } else if (kind == KeyKind::kAllowance) {
      allowances_[key];
    } else if (kind == KeyKind::kWarehouses) {
      SelectWarehouses(sql, warehouses_);
    } else {
      skus_[PartsOf(key)[0]];
    }
  }
  const auto select = [&](KeyKind kind, const char* query, std::span<const std::string_view> all) {
    InChunks(all, [&](std::span<const std::string_view> ids) {
      kind == KeyKind::kReceipt ? InKeyList(sql << query, ids) : Among(sql << query, ids);
      sql << [this, kind](Row& row) {
        Key key = kind == KeyKind::kReceipt ? KeyOfRow(kind, row) : MakeKey(kind, row.Text());
        records_.emplace(std::move(key), row.Text());
      };
    });
  };
  select(KeyKind::kReservation,
         "SELECT reservation_id, record FROM reservation FORCE INDEX (by_id) WHERE reservation_id",
         holds);
  select(KeyKind::kTransfer,
         "SELECT transfer_id, record FROM transfer FORCE INDEX (by_id) WHERE transfer_id",
         shipments);
  select(KeyKind::kReceipt,
         "SELECT rpc, scope, request_id, record FROM request FORCE INDEX (PRIMARY) "
         "WHERE (rpc, scope, request_id)",
         receipts);
  SelectSkus(sql, skus_);
  SelectAllowances(sql, allowances_);
}

void KeyLoad::Into(const Scope& scope, View& view) const {
  const auto offer = [&](std::string_view key, const Counter& value) {
    if (view.FindCounter(key) == nullptr) view.SetCounter(key, {value, /*from_tables=*/true});
  };
  // Whoever needs a SKU needs its levels next.
  for (const auto& [id, sku] : skus_) {
    for (const auto& [key, buckets] : sku.levels) offer(key, buckets.In(scope, key));
  }
  for (const auto& [key, buckets] : allowances_) offer(key, buckets.In(scope, key));
  for (const Key& key : keys_) {
    const KeyKind kind = KindOf(key);
    if (kind == KeyKind::kSkuTotal) {
      Counter sum{};
      for (const auto& [level, buckets] : skus_.at(PartsOf(key)[0]).levels) sum += buckets.Total();
      offer(key, {sum[kFree] + sum[kFrozen] + sum[kSold] + sum[kIncoming]});
    } else if (IsCounter(key)) {
      offer(key, {});
    } else if (kind == KeyKind::kSku) {
      const SkuRows& sku = skus_.at(PartsOf(key)[0]);
      view.SetRecord(key, sku.record, {.damaged = sku.damaged});
    } else if (kind == KeyKind::kWarehouses && !warehouses_.warehouses().empty()) {
      view.SetRecord(key, warehouses_.SerializeAsString(), {});
    } else if (const auto found = records_.find(key); found != records_.end()) {
      const std::optional<std::string_view> bytes = WithoutChecksum(found->second);
      view.SetRecord(key, bytes, {.damaged = !bytes});
    } else {
      view.SetRecord(key, std::nullopt, {});
    }
  }
}

}  // namespace inventoryd
