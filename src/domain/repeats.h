// Telling a repeat of a write from another write under the same id.
#pragma once

#include <set>

#include "domain/needs.h"
#include "domain/outcome.h"

namespace inventoryd {

// A digest of a request's content. It is stored, so what a rule feeds it must never change.
// Protobuf's own bytes would not do: they are not canonical.
class Fingerprint {
 public:
  Fingerprint& Add(std::string_view text);
  Fingerprint& Add(int64_t number);
  Fingerprint& Add(const Needs& needs);
  template <class Line>
  Fingerprint& AddLotDates(const Repeated<Line>& lines) {
    std::set<std::array<std::string_view, 3>> dates;
    for (const Line& line : lines) {
      if (!line.lot_expiry().empty()) dates.insert({line.sku(), line.lot(), line.lot_expiry()});
    }
    for (const auto& [sku, lot, date] : dates) Add(sku).Add(lot).Add(date);
    return *this;
  }
  uint64_t value() const { return StableHash({bytes_.data(), bytes_.size()}); }

 private:
  absl::InlinedVector<char, 256> bytes_;
};

v1::Refusal* RefuseReuse(Tx& tx, const Key& key);

inline Key ReceiptKey(std::string_view rpc, std::string_view scope, std::string_view request_id) {
  return MakeKey(KeyKind::kReceipt, {rpc, scope, request_id});
}

// If the request took effect before, its answer: `current` as a replay, or ID_REUSED. If not,
// stages its receipt.
std::optional<Outcome> AnswerRepeat(Tx& tx, const Key& receipt_key, const Fingerprint& content,
                                    Message* current);

}  // namespace inventoryd
