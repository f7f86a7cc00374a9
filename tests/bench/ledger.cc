#include "bench/ledger.h"

#include <absl/strings/str_format.h>

#include <stdexcept>

namespace inventoryd::bench {
namespace {

std::string Describe(const Amounts& amounts) {
  return absl::StrFormat("%d available, %d frozen, %d sold", amounts.available, amounts.frozen,
                         amounts.sold);
}

}  // namespace

std::vector<Account> NumberedAccounts(const std::string& prefix, int64_t count, int64_t available) {
  std::vector<Account> accounts;
  accounts.reserve(count);
  for (int64_t number = 0; number < count; ++number) {
    accounts.push_back({absl::StrFormat("%s-%08d", prefix, number), {.available = available}});
  }
  return accounts;
}

void CheckAccount(const Account& account, const Amounts& found, const std::string& source) {
  Amounts expected = account.amounts;
  const int64_t landed = found.frozen - expected.frozen;
  if (landed > 0 && landed <= account.unsure) expected.Add(kFrozen, landed);
  std::string fault;
  if (found != expected) {
    fault = "the answers say " + Describe(expected);
  } else if (found.available < 0) {
    fault = "it is oversold";
  } else if (account.sold_out && found.available > 0) {
    fault = "it was refused as sold out";
  }
  if (fault.empty()) return;
  throw std::runtime_error(
      absl::StrFormat("%s has %s in %s, but %s", account.sku, Describe(found), source, fault));
}

}  // namespace inventoryd::bench
