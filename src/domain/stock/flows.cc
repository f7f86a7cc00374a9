#include "domain/stock/flows.h"

#include <absl/container/node_hash_map.h>
#include <absl/strings/ascii.h>

#include "domain/stock/totals.h"

namespace inventoryd {
namespace {

class FlowLogger {
 public:
  FlowLogger(const stored::Entry& entry, Books& books,
             absl::FunctionRef<void(const LoggedFlow&)> log)
      : entry_(entry), books_(books), log_(log), levels_(entry.counters_size()) {}

  void Run() {
    for (const stored::EntryFlow& flow : entry_.flows()) {
      if (flow.has_reference()) flow.continues() ? ReferTo(flow) : Begin(flow);
      LoggedFlow logged = cause_;
      logged.kind = flow.kind();
      SkuTally* sku = flow.subject().empty() ? Change(flow, logged) : Mark(flow, logged);
      if (sku != nullptr) changed_.push_back(sku);
      if (flow.kind() == stored::FLOW_KIND_UNSPECIFIED) continue;
      flows_.emplace_back(logged, sku);
      cause_.starts_run = false;
    }
    End();
  }

 private:
  struct SkuTally {
    std::string_view id;
    Counter totals{};
    stored::Sku record;
    // As of the last operation.
    std::optional<int64_t> noticed;  // Sellable stock; none for a new SKU.
    bool was_low = false;
    bool has_flow = false;  // In the running one.

    int64_t sellable() const {
      return IsKit(record) ? record.built() : Sellable(totals, record.policy());
    }
    bool is_low() const {
      const int64_t threshold = record.policy().low_stock_threshold();
      return threshold > 0 && sellable() <= threshold;
    }
  };
  struct LevelTally {
    Counter counter{};
    Counter share{};
    SkuTally* sku = nullptr;
  };

  // Only whole operations count: between their flows are totals that no caller could have seen.
  void Begin(const stored::EntryFlow& first) {
    End();
    is_backdated_ = first.time() != 0;
    first_reference_ = first.reference();
    cause_ = {.time = FromMicros(first.time() != 0 ? first.time() : entry_.time()),
              .actor = first.actor()};
    ReferTo(first);
  }

  void ReferTo(const stored::EntryFlow& flow) {
    cause_.reference = flow.reference();
    cause_.step = flow.step();
    cause_.starts_run = true;
    cause_.note = flow.note();
  }

  SkuTally& TallyOf(std::string_view id) {
    const auto [place, is_new] = skus_.try_emplace(id);
    SkuTally& sku = place->second;
    if (!is_new) return sku;
    sku.id = id;
    sku.totals = books_.CounterAt(TotalsKey(id));
    if (books_.ReadSku(id, sku.record)) sku.noticed = sku.sellable();
    sku.was_low = sku.is_low();
    return sku;
  }

  SkuTally* Change(const stored::EntryFlow& flow, LoggedFlow& logged) {
    logged.counter = static_cast<int>(flow.counter());
    logged.subject = entry_.counters(logged.counter).key();
    LevelTally& level = levels_[logged.counter];
    if (level.sku == nullptr) {
      level.counter = books_.CounterAt(logged.subject);
      level.share = ShareOfTotals(level.counter);
      level.sku = &TallyOf(PartsOf(logged.subject)[0]);
    }
    level.counter += LoadSlots(flow.delta(), kFree);
    level.counter[kStanding] += flow.standing();
    const Counter before = std::exchange(level.share, ShareOfTotals(level.counter));
    const Counter change = level.share - before;
    level.sku->totals += change;
    logged.delta = AmountsOfTotals(change);
    logged.after = AmountsOfTotals(level.share);
    return level.sku;
  }

  SkuTally* Mark(const stored::EntryFlow& flow, LoggedFlow& logged) {
    logged.subject = flow.subject();
    const auto [id, warehouse, lot] = PartsOf(flow.subject());
    if (id.empty()) return nullptr;
    if (!warehouse.empty()) logged.after = AmountsOf(books_.CounterAt(flow.subject()));
    SkuTally& sku = TallyOf(id);
    if (flow.kind() == stored::FLOW_KIND_DELETE) sku.record.Clear();
    if (flow.kind() != stored::FLOW_KIND_POLICY && flow.kind() != stored::FLOW_KIND_KIT &&
        flow.kind() != stored::FLOW_KIND_UNSPECIFIED) {
      return &sku;
    }
    if (written_.empty()) {
      for (const stored::RecordWrite& it : entry_.records()) written_[it.key()] = it.value();
    }
    ParseWhole(written_[SkuKey(id)], sku.record);
    return &sku;
  }

  void End() {
    for (auto& [flow, sku] : flows_) {
      if (sku != nullptr) {
        flow.sellable = sku->sellable();
        sku->has_flow = true;
      }
      log_(flow);
    }
    for (SkuTally* sku : changed_) AddNotices(*sku);
    flows_.clear();
    changed_.clear();
  }

  void AddNotices(SkuTally& sku) {
    const int64_t now = sku.sellable();
    const int64_t before = std::exchange(sku.noticed, now).value_or(now);
    const bool is_low = sku.is_low();
    const bool was_low = std::exchange(sku.was_low, is_low);
    if (before == 0 && now > 0) Notice(stored::FLOW_KIND_BACK_IN_STOCK, sku);
    // An operation of 0.1.1 gets the flows that it would have got there.
    const bool fell = before > sku.record.policy().low_stock_threshold();
    if (is_low && (fell || (before > 0 && !was_low && !is_backdated_)))
      Notice(stored::FLOW_KIND_LOW_STOCK, sku);
    if (before > 0 && now > 0 && was_low && !is_low) Notice(stored::FLOW_KIND_RESTOCKED, sku);
    if (before > 0 && now == 0) Notice(stored::FLOW_KIND_SOLD_OUT, sku);
    if (before != now && !sku.has_flow) Notice(stored::FLOW_KIND_SELLABLE, sku);
    sku.has_flow = false;
  }

  void Notice(stored::FlowKind kind, SkuTally& sku) {
    sku.has_flow = true;
    const Key subject = LevelKey(sku.id, "", "");
    log_({.kind = kind,
          .time = cause_.time,
          .subject = subject,
          .note = first_reference_,
          .actor = cause_.actor,
          .after = AmountsOfTotals(sku.totals),
          .sellable = sku.sellable()});
  }

  const stored::Entry& entry_;
  Books& books_;
  absl::FunctionRef<void(const LoggedFlow&)> log_;
  std::vector<LevelTally> levels_;
  absl::node_hash_map<std::string_view, SkuTally, TextHash, std::equal_to<>> skus_;
  TextMap<std::string_view> written_;
  // Of the running operation.
  std::vector<std::pair<LoggedFlow, SkuTally*>> flows_;
  std::vector<SkuTally*> changed_;
  LoggedFlow cause_;
  std::string_view first_reference_;
  bool is_backdated_ = false;
};

}  // namespace

std::optional<Correction> CorrectionBy(const LoggedFlow& flow) {
  const Counter delta = CounterOf(flow.delta);
  const auto unless_empty = [&](stored::FlowKind kind, int64_t difference) {
    return difference != 0
               ? std::optional(Correction{kind, difference, CounterOf(flow.after)[kFree]})
               : std::nullopt;
  };
  switch (flow.kind) {
    case stored::FLOW_KIND_COUNT:
    case stored::FLOW_KIND_WRITE_OFF:
    case stored::FLOW_KIND_FOUND:
      return unless_empty(flow.kind, delta[kFree]);
    case stored::FLOW_KIND_RETURN:  // Of goods that were never shipped, and are not there.
      return unless_empty(
          stored::FLOW_KIND_WRITE_OFF,
          std::min<int64_t>(delta[kFree] + delta[kUnshipped] + delta[kSetAside], 0));
    case stored::FLOW_KIND_TRANSFER_SHIP:
      // An excess left with the others, whether or not that made a shortfall.
      if (delta[kFree] >= 0) return std::nullopt;
      return Correction{stored::FLOW_KIND_WRITE_OFF, delta[kFree], -kMaxTotal};
    default:
      return std::nullopt;
  }
}

void LogFlows(const stored::Entry& entry, Books& books,
              absl::FunctionRef<void(const LoggedFlow&)> log) {
  FlowLogger(entry, books, log).Run();
}

const std::string& FlowKindName(int kind) {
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

}  // namespace inventoryd
