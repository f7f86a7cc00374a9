#include "domain/repeats.h"

#include <absl/strings/str_cat.h>
namespace inventoryd {

Fingerprint& Fingerprint::Add(std::string_view text) {
  bytes_.insert(bytes_.end(), text.begin(), text.end());
  bytes_.push_back('\0');
  return *this;
}

Fingerprint& Fingerprint::Add(int64_t number) {
  const absl::AlphaNum digits(number);
  return Add(std::string_view(digits.data(), digits.size()));
}

Fingerprint& Fingerprint::Add(const Needs& needs) {
  Add(std::ssize(needs));
  for (const Need& need : needs) {
    Add(need.sku).Add(need.warehouse).Add(need.lot).Add(need.quantity);
    if (need.spare > 0) Add(-need.spare);
  }
  return *this;
}

v1::Refusal* RefuseReuse(Tx& tx, const Key& key) {
  return Refuse(tx, v1::REASON_ID_REUSED, "{} exists with other content", Describe(key));
}

std::optional<Outcome> AnswerRepeat(Tx& tx, const Key& receipt_key, const Fingerprint& content,
                                    Message* current) {
  if (const auto* earlier = tx.Get<stored::Receipt>(receipt_key)) {
    if (earlier->fingerprint() != content.value()) return RefuseReuse(tx, receipt_key);
    return Outcome(current, true);
  }
  auto* receipt = tx.Make<stored::Receipt>();
  receipt->set_fingerprint(content.value());
  tx.Put(receipt_key, receipt);
  return std::nullopt;
}

}  // namespace inventoryd
