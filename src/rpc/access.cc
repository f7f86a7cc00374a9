#include "rpc/access.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <format>

#include "domain/validate.h"
#include "store/chain.h"

namespace inventoryd {
namespace {

constexpr size_t kMinTokenLength = 16;
constexpr std::array<std::pair<std::string_view, Role>, 4> kRoles{{{"read", kReadRole},
                                                                   {"orders", kOrdersRole},
                                                                   {"warehouse", kWarehouseRole},
                                                                   {"admin", kAdminRole}}};

bool IsPrintableAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char letter) { return letter > ' ' && letter < 0x7F; });
}

}  // namespace

std::string_view RoleName(Role role) {
  return std::ranges::find(kRoles, role, &std::pair<std::string_view, Role>::second)->first;
}

Tokens::Tokens(const std::string& text) {
  int number = 0;
  const auto require = [&](bool holds, std::string_view fault) {
    if (!holds) throw SetupError(std::format("line {}: {}", number, fault));
  };
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0].starts_with('#')) continue;
    require(words.size() == 3, "it must read NAME ROLE[,ROLE...] TOKEN");
    require(IdFault(words[0]) == nullptr && IsPrintableAscii(words[0]),
            "the name must be at most 128 printable ASCII characters");
    Caller caller{words[0]};
    const std::vector<std::string> names = absl::StrSplit(words[1], ',');
    for (const std::string& name : names) {
      const auto role = std::ranges::find(kRoles, name, &std::pair<std::string_view, Role>::first);
      require(role != kRoles.end(), "a role must be read, orders, warehouse or admin");
      caller.roles |= role->second;
    }
    require(words[2].size() >= kMinTokenLength && IsPrintableAscii(words[2]),
            "a token needs at least 16 characters, all printable ASCII");
    require(callers_.emplace(words[2], std::move(caller)).second, "this token is already in use");
  }
  if (empty()) throw SetupError("it holds no token");
}

const Caller* Tokens::Find(std::string_view authorization) const {
  constexpr std::string_view kScheme = "bearer ";
  if (!absl::StartsWithIgnoreCase({authorization.data(), authorization.size()},
                                  {kScheme.data(), kScheme.size()})) {
    return nullptr;
  }
  // The table's hash is seeded for each process, so its timing tells nothing of a token's prefix.
  const auto found = callers_.find(authorization.substr(kScheme.size()));
  return found != callers_.end() ? &found->second : nullptr;
}

}  // namespace inventoryd
