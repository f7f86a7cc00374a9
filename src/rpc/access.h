// Who a caller is, and what it may do.
#pragma once

#include "domain/types.h"

namespace inventoryd {

// A set of bits.
using Role = unsigned;
inline constexpr Role kAnyone = 0;
inline constexpr Role kReadRole = 1;
inline constexpr Role kOrdersRole = 2 | kReadRole;
inline constexpr Role kWarehouseRole = 4 | kReadRole;
inline constexpr Role kAdminRole = 8 | kOrdersRole | kWarehouseRole;

std::string_view RoleName(Role role);

struct Caller {
  std::string name;
  Role roles = kAnyone;
};

// Thread-safe once made.
class Tokens {
 public:
  Tokens() = default;
  // One caller a line: NAME ROLE[,ROLE...] TOKEN. Throws SetupError, which never quotes the text.
  explicit Tokens(const std::string& text);

  bool empty() const { return callers_.empty(); }
  // From the value of an "authorization" header. Null if it holds no known bearer token.
  const Caller* Find(std::string_view authorization) const;

 private:
  TextMap<Caller> callers_;
};

}  // namespace inventoryd
