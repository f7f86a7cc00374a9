// The server's tokens and certificates, which follow their files while it runs.
#pragma once

#include <atomic>
#include <memory>

#include "rpc/access.h"
#include "util/periodic.h"

namespace grpc {
class ServerCredentials;
}

namespace inventoryd {

// Paths; an empty one is not in use.
struct CredentialFiles {
  std::string tokens;
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_client_authority;
};

// Throws SetupError.
void CheckCredentials(const CredentialFiles& files);

// Thread-safe. A change that is not valid, such as a new certificate beside the old key, is logged
// and leaves the last good one in force.
class Credentials {
 public:
  // Throws SetupError.
  explicit Credentials(CredentialFiles files);
  ~Credentials();

  std::shared_ptr<const Tokens> tokens() const { return tokens_; }
  std::shared_ptr<grpc::ServerCredentials> ForServer() const;

 private:
  class TlsCopy;
  // These return whether anything has changed.
  bool LoadTokens();
  bool LoadTls();
  void Reload(const char* what, bool (Credentials::*load)(), std::string& last_fault);

  const CredentialFiles files_;
  std::string tokens_text_;
  std::atomic<std::shared_ptr<const Tokens>> tokens_;
  std::unique_ptr<TlsCopy> tls_;
  std::string tokens_fault_;
  std::string tls_fault_;
  std::optional<Periodic> thread_;
};

}  // namespace inventoryd
