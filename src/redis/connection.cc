#include "redis/connection.h"

#include <sys/time.h>

#include <algorithm>
#include <cerrno>
#include <format>

#ifdef INVENTORYD_REDIS_TLS
#include <hiredis/hiredis_ssl.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#endif

namespace inventoryd {

#ifdef INVENTORYD_REDIS_TLS

RedisTls MakeRedisTls(const RedisSettings& settings) {
  if (!settings.tls) return nullptr;
  RedisTls tls(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const int loaded = settings.tls_ca.empty() ? SSL_CTX_set_default_verify_paths(tls.get())
                                             : SSL_CTX_load_verify_locations(
                                                   tls.get(), settings.tls_ca.c_str(), nullptr);
  if (loaded != 1) throw SetupError("redis-tls-ca: the file holds no certificate");
  if (!settings.tls_cert.empty() &&
      (SSL_CTX_use_certificate_chain_file(tls.get(), settings.tls_cert.c_str()) != 1 ||
       SSL_CTX_use_PrivateKey_file(tls.get(), settings.tls_key.c_str(), SSL_FILETYPE_PEM) != 1 ||
       SSL_CTX_check_private_key(tls.get()) != 1)) {
    throw SetupError("redis-tls-cert and redis-tls-key are not a certificate and its key");
  }
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  return tls;
}

static bool IsValidFor(X509* certificate, const std::string& host) {
  return X509_check_ip_asc(certificate, host.c_str(), 0) == 1 ||
         X509_check_host(certificate, host.data(), host.size(), 0, nullptr) == 1;
}

// hiredis's own TLS context would not check the host's name. Sentinel and Cluster announce bare
// addresses, which certificates seldom list, so a name from the URL will do for those.
void RedisConnection::StartTls(const RedisSettings& settings, const RedisTls& tls) {
  SSL* session = SSL_new(tls.get());
  const std::unique_ptr<ASN1_OCTET_STRING, decltype(&ASN1_OCTET_STRING_free)> address(
      a2i_IPADDRESS(endpoint_.host.c_str()), ASN1_OCTET_STRING_free);
  if (!address) {
    SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             endpoint_.host.data());
  }
  if (redisInitiateSSL(context_.get(), session) != REDIS_OK) {
    SSL_free(session);
    Fail(context_->errstr);
  }
  // hiredis also says OK if the handshake merely timed out.
  if (SSL_is_init_finished(session) != 1) Fail("no answer in time");
  X509* certificate = SSL_get0_peer_certificate(session);
  const auto names_it = [&](const Endpoint& it) { return IsValidFor(certificate, it.host); };
  const auto& listed = settings.endpoints;
  const bool is_announced = std::ranges::find(listed, endpoint_) == listed.end();
  if (certificate == nullptr ||
      !(names_it(endpoint_) || (is_announced && std::ranges::any_of(listed, names_it)))) {
    Fail("its certificate is for another host");
  }
}

#else

RedisTls MakeRedisTls(const RedisSettings& settings) {
  if (settings.tls) throw SetupError("redis: TLS needs a build with hiredis 1.0 or later");
  return nullptr;
}

void RedisConnection::StartTls(const RedisSettings& /*settings*/, const RedisTls& /*tls*/) {
  Fail("this build has no TLS");
}

#endif

const redisReply& ItemOf(const redisReply& reply, size_t index) {
  if (index >= ItemsOf(reply).size()) throw RedisError("Redis sent a reply of an unknown shape");
  return *reply.element[index];
}

RedisConnection::RedisConnection(Endpoint endpoint, const RedisSettings& settings,
                                 const RedisTls& tls)
    : endpoint_(std::move(endpoint)) {
  const std::chrono::milliseconds timeout = settings.timeout;
  const timeval limit{timeout.count() / 1000, timeout.count() % 1000 * 1000};
  context_.reset(redisConnectWithTimeout(endpoint_.host.c_str(), endpoint_.port, limit));
  if (!context_) Fail("out of memory");
  // The first limit covers only connecting.
  if (context_->err != 0 || redisSetTimeout(context_.get(), limit) != REDIS_OK) {
    Fail(context_->errstr);
  }
  if (tls) StartTls(settings, tls);
}

RedisReply RedisConnection::Try(RedisCommand command) {
  starts_.clear();
  sizes_.clear();
  for (const std::string_view argument : command) {
    starts_.push_back(argument.empty() ? "" : argument.data());
    sizes_.push_back(argument.size());
  }
  RedisReply reply(static_cast<redisReply*>(redisCommandArgv(
      context_.get(), static_cast<int>(command.size()), starts_.data(), sizes_.data())));
  if (!reply)
    Fail(context_->err == REDIS_ERR_IO && errno == EAGAIN ? "no answer in time" : context_->errstr);
  return reply;
}

RedisReply RedisConnection::Run(std::initializer_list<std::string_view> command) {
  RedisReply reply = Try({command.begin(), command.size()});
  if (reply->type == REDIS_REPLY_ERROR) Fail(TextOf(*reply));
  return reply;
}

void RedisConnection::LogIn(const std::string& user, const std::string& password) {
  if (user.empty() && password.empty()) return;
  const std::array<std::string_view, 3> command{"AUTH", user.empty() ? "default" : user.c_str(),
                                                password};
  // Some errors quote the command, so only their first word is safe to log.
  if (const RedisReply reply = Try(command); reply->type == REDIS_REPLY_ERROR) {
    const std::string_view text = TextOf(*reply);
    Fail(std::format("the user name or password was refused ({})", text.substr(0, text.find(' '))));
  }
}

void RedisConnection::Fail(std::string_view what) const {
  throw RedisError(std::format("Redis at {}: {}", endpoint_.ToString(), what));
}

}  // namespace inventoryd
