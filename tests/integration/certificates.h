#pragma once

#include <string>

#include "support/system.h"

namespace inventoryd::test {

// The paths of two PEM files.
struct Identity {
  std::string cert;
  std::string key;
};

// A certificate authority whose files last as long as it does.
class Authority {
 public:
  explicit Authority(const std::string& name);

  const std::string& cert() const { return own_.cert; }
  Identity Issue(const std::string& name, const std::string& valid_for = "IP:127.0.0.1") const;

 private:
  TempDir dir_;
  Identity own_;
};

}  // namespace inventoryd::test
