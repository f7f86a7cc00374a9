// What the stock must be, going by the answers alone.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace inventoryd::bench {

inline constexpr int64_t kAmple = 1'000'000'000;

struct Amounts {
  bool operator==(const Amounts&) const = default;
  void Add(const Amounts& change, int64_t times) {
    available += change.available * times;
    frozen += change.frozen * times;
    sold += change.sold * times;
  }

  int64_t available = 0;
  int64_t frozen = 0;
  int64_t sold = 0;
};

// What each step does to one item.
inline constexpr Amounts kReceived{.available = 1};
inline constexpr Amounts kFrozen{.available = -1, .frozen = 1};
inline constexpr Amounts kConfirmed{.frozen = -1, .sold = 1};
inline constexpr Amounts kReleased{.available = 1, .frozen = -1};

struct Account {
  std::string sku;
  Amounts amounts;
  int64_t unsure = 0;     // items in freezes whose outcome is unknown
  bool sold_out = false;  // an order for one item was refused, so none may be left
};

using Accounts = std::span<Account>;

// SKUs of equal length: the prefix and a number.
std::vector<Account> NumberedAccounts(const std::string& prefix, int64_t count, int64_t available);

// Throws unless `found`, read from `source`, is what the answers allow.
void CheckAccount(const Account& account, const Amounts& found, const std::string& source);

}  // namespace inventoryd::bench
