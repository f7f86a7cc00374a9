// Turns an entry's flows into rows of inventory_log: numbered, with each level's total after the
// flow, and with notices where a SKU's sellable stock crosses a line.
#pragma once

#include "domain/catalog/catalog.h"
#include "mysql/client/upsert.h"
#include "mysql/rows.h"

namespace inventoryd {

struct LogEnd {
  int64_t flow_id = 0;
  Time time;
};

// A SKU as the flows so far have left it.
struct SkuTally {
  struct Level {
    Counter total{};
    SaleTerms terms;
    const stored::SkuLevel* facts = nullptr;
  };
  std::string_view id;
  const stored::Sku* record = &stored::Sku::default_instance();
  std::map<Key, Level, std::less<>> levels;
  int64_t above_buffers = 0;
  // Sellable stock when notices were last considered; empty while the SKU is new or damaged.
  std::optional<int64_t> noticed;

  void SetTerms(const stored::Warehouses& warehouses, const Moment& now);
  int64_t Sellable() const {
    return std::max<int64_t>(above_buffers - record->policy().safety_stock(), 0);
  }
};

class FlowLog {
 public:
  explicit FlowLog(LogEnd end);

  void Reserve(size_t flows) { rows_.Reserve(flows + flows / 8); }  // Notices come on top.
  // `tally_of` gives null for no SKU. The entry and the tallies must live until Send.
  void Add(const stored::Entry& entry, absl::FunctionRef<SkuTally*(std::string_view)> tally_of);
  void Send(Sql& sql) const { rows_.Send(sql); }
  const LogEnd& end() const { return end_; }

 private:
  struct Labels {
    std::string_view reference;
    std::string_view note;
    std::string_view actor;
  };
  void AddRow(stored::FlowKind kind, const Labels& labels, const KeyParts& level,
              const Counter& before, const Counter& after, int64_t sellable = 0);
  void AddNotices(SkuTally& sku, const Labels& cause);

  LogEnd end_;
  Upsert rows_;
};

}  // namespace inventoryd
