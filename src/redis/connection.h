// One connection to one Redis server. Errors of any kind are thrown as RedisError.
#pragma once

#include <hiredis/hiredis.h>

#include <memory>
#include <span>

#include "redis/redis.h"

struct ssl_ctx_st;

namespace inventoryd {

struct FreeReply {
  void operator()(redisReply* reply) const { freeReplyObject(reply); }
};
using RedisReply = std::unique_ptr<redisReply, FreeReply>;
using RedisCommand = std::span<const std::string_view>;
using RedisTls = std::shared_ptr<ssl_ctx_st>;

// Null without TLS. Throws SetupError.
RedisTls MakeRedisTls(const RedisSettings& settings);

inline std::string_view TextOf(const redisReply& reply) {
  return reply.str != nullptr ? std::string_view(reply.str, reply.len) : std::string_view();
}
inline std::span<redisReply* const> ItemsOf(const redisReply& reply) {
  return {reply.element, reply.type == REDIS_REPLY_ARRAY ? reply.elements : 0};
}
const redisReply& ItemOf(const redisReply& reply, size_t index);

// After an error it must not be used again: a late reply would answer the wrong command.
class RedisConnection {
 public:
  RedisConnection(Endpoint endpoint, const RedisSettings& settings, const RedisTls& tls);

  // Returns a server's error as a reply.
  RedisReply Try(RedisCommand command);
  RedisReply Run(std::initializer_list<std::string_view> command);
  void LogIn(const std::string& user, const std::string& password);
  [[noreturn]] void Fail(std::string_view what) const;

  const Endpoint& endpoint() const { return endpoint_; }

 private:
  struct FreeContext {
    void operator()(redisContext* context) const { redisFree(context); }
  };

  void StartTls(const RedisSettings& settings, const RedisTls& tls);

  Endpoint endpoint_;
  std::unique_ptr<redisContext, FreeContext> context_;
  std::vector<const char*> starts_;
  std::vector<size_t> sizes_;
};

}  // namespace inventoryd
