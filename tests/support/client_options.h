#pragma once

#include <chrono>
#include <string>

namespace inventoryd::test {

struct ClientOptions {
  std::chrono::milliseconds deadline = std::chrono::seconds(30);  // of each call
  bool wait_for_ready = false;  // a call waits for a connection instead of failing at once
  std::string token;
  // PEM text. An authority turns TLS on.
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
};

}  // namespace inventoryd::test
