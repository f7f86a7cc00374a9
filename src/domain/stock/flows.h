// What a change leaves in the flow log: its flows, each with its level afterwards, and notices
// where a SKU's sellable stock crosses a line.
#pragma once

#include <absl/functional/function_ref.h>

#include "domain/tx/keys.h"
#include "domain/tx/quantities.h"

namespace inventoryd {

// It points into the entry, and is valid only while it is being logged.
struct LoggedFlow {
  stored::FlowKind kind = stored::FLOW_KIND_UNSPECIFIED;
  Time time;
  std::string_view subject;  // A level key; an event or a notice has some parts empty.
  int counter = -1;          // The level's index in the entry, if it has a delta.
  std::string_view reference;
  int64_t step = 0;         // See EntryFlow.
  bool starts_run = false;  // It is its operation's first.
  bool opens_level =
      false;  // A count that is its level's first flow, so that there was nothing before.
  std::string_view note;
  std::string_view actor;
  Amounts delta{};
  Amounts after{};
  int64_t sellable = 0;  // Its SKU's total after the operation.
};

// A flow that made the books agree with the shelf, where no goods moved at its time. A count as of
// an earlier time may have seen the same.
struct Correction {
  stored::FlowKind kind;  // COUNT, WRITE_OFF or FOUND.
  int64_t difference;
  int64_t free_after;
};
std::optional<Correction> CorrectionBy(const LoggedFlow& flow);

// The whole stock as it was before the entry.
class Books {
 public:
  virtual ~Books() = default;
  virtual Counter CounterAt(std::string_view key) = 0;
  // False if the SKU is new or damaged.
  virtual bool ReadSku(std::string_view sku, stored::Sku& record) = 0;
};

void LogFlows(const stored::Entry& entry, Books& books,
              absl::FunctionRef<void(const LoggedFlow&)> log);

// "transfer_ship"
const std::string& FlowKindName(int kind);

inline constexpr std::array kNotices{stored::FLOW_KIND_LOW_STOCK, stored::FLOW_KIND_RESTOCKED,
                                     stored::FLOW_KIND_SOLD_OUT, stored::FLOW_KIND_BACK_IN_STOCK,
                                     stored::FLOW_KIND_SELLABLE};
inline bool IsNotice(std::string_view kind) {
  return std::ranges::count(kNotices, kind, FlowKindName) > 0;
}

}  // namespace inventoryd
