// What a rule answers. A refusal is a value, and discards the rule's staged writes.
#pragma once

#include <format>
#include <optional>

#include "domain/tx/tx.h"

namespace inventoryd {

// Its messages live on the operation's arena.
struct Outcome {
  Outcome() = default;
  // NOLINTNEXTLINE(google-explicit-constructor): so that a rule can return a refusal as it is.
  Outcome(v1::Refusal* refused) : refusal(refused) {}
  Outcome(Message* answer, bool is_repeat) : value(answer), replayed(is_repeat) {}

  v1::Refusal* refusal = nullptr;
  Message* value = nullptr;  // The response, or its one message field.
  bool replayed = false;
  bool leaves_receipt = false;  // Although it is a replay, the staged records are kept.
};

inline v1::Refusal* MakeRefusal(Arena* arena, v1::Reason reason, std::string message) {
  auto* refusal = New<v1::Refusal>(arena);
  refusal->set_reason(reason);
  refusal->set_message(std::move(message));
  return refusal;
}

template <class... Args>
v1::Refusal* Refuse(Tx& tx, v1::Reason reason, std::format_string<Args...> format, Args&&... args) {
  auto* refusal = tx.Make<v1::Refusal>();
  refusal->set_reason(reason);
  refusal->set_message(std::format(format, std::forward<Args>(args)...));
  return refusal;
}

// Adds to `refusal`, or starts an INSUFFICIENT_STOCK if that is null.
v1::Refusal* AddShortage(Tx& tx, v1::Refusal* refusal, std::string_view sku,
                         std::string_view warehouse, int64_t wanted, int64_t available);

}  // namespace inventoryd
