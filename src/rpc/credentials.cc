#include "rpc/credentials.h"

#include <fcntl.h>
#include <grpcpp/security/server_credentials.h>
#include <openssl/ssl.h>
#include <spdlog/spdlog.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rpc/secret_files.h"

namespace inventoryd {
namespace {

constexpr std::chrono::seconds kReloadPause(1);

// A file in memory, which no other user can open.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text) : descriptor_(memfd_create("pem", MFD_CLOEXEC)) {
    if (descriptor_ >= 0 && write(descriptor_, text.data(), text.size()) == std::ssize(text))
      return;
    if (descriptor_ >= 0) close(descriptor_);
    throw SetupError("there is no memory or descriptor left for the certificates");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::string path() const { return std::format("/proc/self/fd/{}", descriptor_); }
  // A reader of the path gets the old text or the new one, whole.
  void Become(const MemoryFile& other) const { dup3(other.descriptor_, descriptor_, O_CLOEXEC); }

 private:
  int descriptor_;
};

struct TlsTexts {
  explicit TlsTexts(const CredentialFiles& files)
      : certificate(PemText("tls-cert", files.tls_certificate)),
        key(PemText("tls-key", files.tls_key)),
        authority(PemText("tls-client-ca", files.tls_client_authority)) {}
  bool operator==(const TlsTexts&) const = default;

  std::string certificate;
  std::string key;
  std::string authority;
};

Tokens ParseTokens(const std::string& text) {
  return text.empty() ? Tokens() : Named("tokens-file", [&] { return Tokens(text); });
}

// gRPC would take bad files all the same, and fail each handshake. So it watches copies of the good
// ones.
struct CheckedTls {
  explicit CheckedTls(const TlsTexts& texts)
      : certificate(texts.certificate), key(texts.key), authority(texts.authority) {
    const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls(SSL_CTX_new(TLS_server_method()),
                                                                SSL_CTX_free);
    if (!tls) throw SetupError("OpenSSL did not start");
    SSL_CTX_set_default_passwd_cb(tls.get(), [](char*, int, int, void*) { return 0; });
    if (SSL_CTX_use_certificate_chain_file(tls.get(), certificate.path().c_str()) != 1 ||
        SSL_CTX_use_PrivateKey_file(tls.get(), key.path().c_str(), SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(tls.get()) != 1) {
      throw SetupError("tls-cert and tls-key are not a certificate and its unencrypted key");
    }
    if (!texts.authority.empty() &&
        SSL_CTX_load_verify_locations(tls.get(), authority.path().c_str(), nullptr) != 1) {
      throw SetupError("tls-client-ca: the file holds no certificate");
    }
  }

  MemoryFile certificate;
  MemoryFile key;
  MemoryFile authority;
};

}  // namespace

class Credentials::TlsCopy {
 public:
  explicit TlsCopy(TlsTexts texts) : texts_(std::move(texts)), files_(texts_) {}

  const CheckedTls& files() const { return files_; }

  bool Follow(TlsTexts texts) {
    if (texts == texts_) return false;
    const CheckedTls next(texts);
    files_.certificate.Become(next.certificate);
    files_.key.Become(next.key);
    files_.authority.Become(next.authority);
    texts_ = std::move(texts);
    return true;
  }

 private:
  TlsTexts texts_;
  const CheckedTls files_;
};

void CheckCredentials(const CredentialFiles& files) {
  if (!files.tls_certificate.empty()) const CheckedTls checked{TlsTexts(files)};
  ParseTokens(FileText("tokens-file", files.tokens));
}

Credentials::Credentials(CredentialFiles files)
    : files_(std::move(files)), tokens_(std::make_shared<const Tokens>()) {
  LoadTokens();
  if (!files_.tls_certificate.empty()) tls_ = std::make_unique<TlsCopy>(TlsTexts(files_));
  if (files_.tokens.empty() && !tls_) return;
  thread_.emplace(kReloadPause, [this](const std::stop_token&) {
    Reload("tokens", &Credentials::LoadTokens, tokens_fault_);
    Reload("certificates", &Credentials::LoadTls, tls_fault_);
  });
}

Credentials::~Credentials() = default;

bool Credentials::LoadTokens() {
  std::string text = FileText("tokens-file", files_.tokens);
  if (text == tokens_text_) return false;
  tokens_ = std::make_shared<const Tokens>(ParseTokens(text));
  tokens_text_ = std::move(text);
  return true;
}

bool Credentials::LoadTls() { return tls_ && tls_->Follow(TlsTexts(files_)); }

void Credentials::Reload(const char* what, bool (Credentials::*load)(), std::string& last_fault) {
  try {
    if ((this->*load)()) spdlog::info("reloaded the {}", what);
    last_fault.clear();
  } catch (const SetupError& error) {
    if (std::exchange(last_fault, error.what()) != error.what())
      spdlog::warn("keeping the old {}: {}", what, error.what());
  }
}

std::shared_ptr<grpc::ServerCredentials> Credentials::ForServer() const {
  namespace tls = grpc::experimental;
  if (!tls_) return grpc::InsecureServerCredentials();
  const CheckedTls& copies = tls_->files();
  const bool mutual = !files_.tls_client_authority.empty();
  tls::TlsServerCredentialsOptions options(std::make_shared<tls::FileWatcherCertificateProvider>(
      copies.key.path(), copies.certificate.path(), mutual ? copies.authority.path() : "",
      kReloadPause.count()));
  options.watch_identity_key_cert_pairs();
  if (mutual) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(options);
}

}  // namespace inventoryd
