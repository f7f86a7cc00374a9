#include "redis/connection.h"

#include <fmt/format.h>
#include <sys/time.h>

#include <cerrno>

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
  SSL_CTX_set_min_proto_version(tls.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(tls.get(), SSL_VERIFY_PEER, nullptr);
  return tls;
}

// hiredis's own TLS context would not check the host's name.
static bool StartTls(redisContext* context, const RedisTls& tls, const std::string& host) {
  SSL* session = SSL_new(tls.get());
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host.c_str()) != 1) {
    SSL_set1_host(session, host.c_str());
    SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             const_cast<char*>(host.c_str()));
  }
  if (redisInitiateSSL(context, session) == REDIS_OK) return true;
  SSL_free(session);
  return false;
}

#else

RedisTls MakeRedisTls(const RedisSettings& settings) {
  if (settings.tls) throw SetupError("redis: TLS needs a build with hiredis 1.0 or later");
  return nullptr;
}

static bool StartTls(redisContext* /*context*/, const RedisTls& /*tls*/,
                     const std::string& /*host*/) {
  return false;
}

#endif

const redisReply& ItemOf(const redisReply& reply, size_t index) {
  if (index >= ItemsOf(reply).size()) throw RedisError("Redis sent a reply of an unknown shape");
  return *reply.element[index];
}

RedisConnection::RedisConnection(Endpoint endpoint, std::chrono::milliseconds timeout,
                                 const RedisTls& tls)
    : endpoint_(std::move(endpoint)) {
  const timeval limit{timeout.count() / 1000, timeout.count() % 1000 * 1000};
  context_.reset(redisConnectWithTimeout(endpoint_.host.c_str(), endpoint_.port, limit));
  if (!context_) Fail("out of memory");
  // The first limit covers only connecting.
  if (context_->err != 0 || redisSetTimeout(context_.get(), limit) != REDIS_OK ||
      (tls && !StartTls(context_.get(), tls, endpoint_.host))) {
    Fail(context_->errstr);
  }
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
    Fail(fmt::format("the user name or password was refused ({})", text.substr(0, text.find(' '))));
  }
}

void RedisConnection::Fail(std::string_view what) const {
  throw RedisError(fmt::format("Redis at {}: {}", endpoint_.ToString(), what));
}

}  // namespace inventoryd
