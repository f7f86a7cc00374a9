#include "mysql/flush/flow_log.h"

#include <absl/strings/ascii.h>

namespace inventoryd {
namespace {

constexpr Column Sparse(const char* name) { return {name, Column::kFixed, true}; }

// Plain inserts: under the flush lock a flow id cannot exist yet, and it must fail if it does.
constexpr auto kLogColumns = std::to_array<Column>({{"flow_id", Column::kFixed},
                                                    {"time", Column::kFixed},
                                                    {"kind", Column::kFixed},
                                                    Sparse("reference"),
                                                    Sparse("sku"),
                                                    Sparse("warehouse"),
                                                    Sparse("lot"),
                                                    Sparse("delta_available"),
                                                    Sparse("delta_shortfall"),
                                                    Sparse("delta_frozen"),
                                                    Sparse("delta_sold"),
                                                    Sparse("delta_incoming"),
                                                    Sparse("delta_unshipped"),
                                                    Sparse("after_available"),
                                                    Sparse("after_shortfall"),
                                                    Sparse("after_frozen"),
                                                    Sparse("after_sold"),
                                                    Sparse("after_incoming"),
                                                    Sparse("after_unshipped"),
                                                    Sparse("after_sellable"),
                                                    Sparse("note"),
                                                    Sparse("actor")});

std::string_view KindName(stored::FlowKind kind) {
  static const auto names = [] {
    std::array<std::string, stored::FlowKind_ARRAYSIZE> all;
    for (int value = 0; value < std::ssize(all); ++value) {
      const std::string name = stored::FlowKind_Name(static_cast<stored::FlowKind>(value));
      all[value] = absl::AsciiStrToLower(name.substr(std::string_view("FLOW_KIND_").size()));
    }
    return all;
  }();
  return names[stored::FlowKind_IsValid(kind) ? kind : 0];
}

}  // namespace

void SkuTally::SetTerms(const stored::Warehouses& warehouses, const Moment& now) {
  above_buffers = 0;
  for (const stored::SkuLevel& facts : record->levels()) {
    Level& level = levels[LevelKey(id, facts.warehouse(), facts.lot())];
    level.facts = &facts;
    level.terms = TermsOf(facts, warehouses, now);
    above_buffers += level.terms.ShareOf(level.total[kFree]);
  }
}

FlowLog::FlowLog(LogEnd end) : end_(end), rows_("inventory_log", kLogColumns) {}

void FlowLog::Add(const stored::Entry& entry,
                  absl::FunctionRef<SkuTally*(std::string_view)> tally_of) {
  struct Target {
    KeyParts ids;
    SkuTally* sku = nullptr;
    SkuTally::Level* level = nullptr;
  };
  const auto find = [&](const Key& key) {
    Target target{PartsOf(key)};
    target.sku = tally_of(target.ids[0]);
    if (target.sku != nullptr && !target.ids[1].empty()) target.level = &target.sku->levels[key];
    return target;
  };
  std::vector<Target> targets(entry.counters_size());
  end_.time = std::max(end_.time, FromMicros(entry.time()));
  Labels labels;
  // Only whole operations count: between their flows are totals that no caller could have seen.
  std::vector<SkuTally*> changed;
  const auto end_operation = [&] {
    for (SkuTally* sku : changed) AddNotices(*sku, labels);
    changed.clear();
  };
  for (const stored::EntryFlow& flow : entry.flows()) {
    if (flow.has_reference()) {
      end_operation();
      labels = {flow.reference(), flow.note(), flow.actor()};
    }
    const bool has_delta = flow.subject().empty();
    if (has_delta && targets.at(flow.counter()).sku == nullptr) {
      targets[flow.counter()] = find(entry.counters(static_cast<int>(flow.counter())).key());
    }
    const Target target = has_delta ? targets[flow.counter()] : find(flow.subject());
    if (target.level == nullptr) {
      AddRow(flow.kind(), labels, target.ids, {}, {});
    } else {
      SkuTally::Level& level = *target.level;
      const Counter before = level.total;
      level.total += {flow.free(), flow.frozen(), flow.sold(), flow.incoming(), flow.unshipped()};
      target.sku->above_buffers +=
          level.terms.ShareOf(level.total[kFree]) - level.terms.ShareOf(before[kFree]);
      AddRow(flow.kind(), labels, target.ids, before, level.total);
    }
    if (target.sku != nullptr && target.sku->noticed) changed.push_back(target.sku);
  }
  end_operation();
}

void FlowLog::AddRow(stored::FlowKind kind, const Labels& labels, const KeyParts& level,
                     const Counter& before, const Counter& after, int64_t sellable) {
  const auto delta = [&](Slot slot) { return after[slot] - before[slot]; };
  rows_.Add({++end_.flow_id,
             end_.time,
             KindName(kind),
             labels.reference,
             level[0],
             level[1],
             level[2],
             Available(after) - Available(before),
             Shortfall(after) - Shortfall(before),
             delta(kFrozen),
             delta(kSold),
             delta(kIncoming),
             delta(kUnshipped),
             Available(after),
             Shortfall(after),
             after[kFrozen],
             after[kSold],
             after[kIncoming],
             after[kUnshipped],
             sellable,
             labels.note,
             labels.actor});
}

void FlowLog::AddNotices(SkuTally& sku, const Labels& cause) {
  const int64_t now = sku.Sellable();
  const int64_t before = std::exchange(*sku.noticed, now);
  const auto notice = [&](stored::FlowKind kind) {
    Counter total{};
    for (const auto& [key, level] : sku.levels) total += level.total;
    AddRow(kind, {.note = cause.reference, .actor = cause.actor}, {sku.id}, total, total, now);
  };
  const int64_t threshold = sku.record->policy().low_stock_threshold();
  if (before == 0 && now > 0) notice(stored::FLOW_KIND_BACK_IN_STOCK);
  if (threshold > 0 && before > threshold && now <= threshold) notice(stored::FLOW_KIND_LOW_STOCK);
  if (before > 0 && now == 0) notice(stored::FLOW_KIND_SOLD_OUT);
}

}  // namespace inventoryd
