#include "redis/router.h"

#include <algorithm>
#include <charconv>
#include <format>

namespace inventoryd {
namespace {

constexpr int kMaxRedirects = 6;
constexpr size_t kMaxSeeds = 64;
// Redis's `timeout` or a NAT may have closed an older connection, which would pass for a failure.
constexpr std::chrono::seconds kLongestIdle(1);

// An empty host stands for the server that was asked.
Endpoint NodeAt(std::string_view host, int port, const Endpoint& asked) {
  return {host.empty() ? asked.host : std::string(host), port};
}

// 0, which nothing listens on, if it is no number.
int PortIn(std::string_view text) {
  int port = 0;
  std::from_chars(text.data(), text.data() + text.size(), port);
  return port;
}

// From "MOVED 3999 host:6381".
Endpoint RedirectTarget(std::string_view error, const Endpoint& asked) {
  const std::string_view address = error.substr(error.rfind(' ') + 1);
  const size_t colon = address.rfind(':');
  return NodeAt(address.substr(0, colon), PortIn(address.substr(colon + 1)), asked);
}

}  // namespace

RedisSite::RedisSite(RedisSettings settings)
    : settings_(std::move(settings)), tls_(MakeRedisTls(settings_)), seeds_(settings_.endpoints) {}

std::vector<Endpoint> RedisSite::Seeds() const {
  const std::lock_guard lock(mutex_);
  return seeds_;
}

void RedisSite::Learn(const Endpoint& node) {
  const std::lock_guard lock(mutex_);
  if (seeds_.size() < kMaxSeeds && std::ranges::find(seeds_, node) == seeds_.end()) {
    seeds_.push_back(node);
  }
}

void RedisSite::Demote(const Endpoint& node) {
  const std::lock_guard lock(mutex_);
  std::ranges::stable_partition(seeds_, [&](const Endpoint& other) { return other != node; });
}

RedisConnection RedisRouter::Connect(const Endpoint& node) const {
  const RedisSettings& settings = site_->settings();
  RedisConnection connection(node, settings, site_->tls());
  connection.LogIn(settings.user, settings.password);
  if (settings.database != 0) connection.Run({"SELECT", std::to_string(settings.database)});
  return connection;
}

RedisConnection RedisRouter::ConnectToPrimary(const Endpoint& sentinel) const {
  const RedisSettings& settings = site_->settings();
  RedisConnection asked(sentinel, settings, site_->tls());
  asked.LogIn("", settings.sentinel_password);
  const RedisReply address =
      asked.Run({"SENTINEL", "GET-MASTER-ADDR-BY-NAME", settings.sentinel_name});
  if (ItemsOf(*address).empty()) asked.Fail("it knows no primary named " + settings.sentinel_name);
  RedisConnection named =
      Connect({std::string(TextOf(ItemOf(*address, 0))), PortIn(TextOf(ItemOf(*address, 1)))});
  if (TextOf(ItemOf(*named.Run({"ROLE"}), 0)) != "master") {
    named.Fail(std::format("it is no primary, although Sentinel {} says so", sentinel.ToString()));
  }
  return named;
}

void RedisRouter::LearnCluster(RedisConnection& connection) const {
  // A server that is no Cluster node answers with an error, which has no items.
  const RedisReply slots = connection.Try(std::array<std::string_view, 2>{"CLUSTER", "SLOTS"});
  for (const redisReply* range : ItemsOf(*slots)) {
    for (size_t index = 2; index < ItemsOf(*range).size(); ++index) {
      const redisReply& node = ItemOf(*range, index);
      site_->Learn(NodeAt(TextOf(ItemOf(node, 0)), static_cast<int>(ItemOf(node, 1).integer),
                          connection.endpoint()));
    }
  }
}

RedisConnection RedisRouter::ConnectToAny() {
  const std::vector<Endpoint> seeds = site_->Seeds();
  for (size_t index = 0;; ++index) {
    try {
      seed_ = seeds[index];
      if (!site_->settings().sentinel_name.empty()) return ConnectToPrimary(seeds[index]);
      RedisConnection connection = Connect(seeds[index]);
      LearnCluster(connection);
      return connection;
    } catch (const RedisError&) {
      site_->Demote(seeds[index]);
      if (index + 1 == seeds.size()) throw;
    }
  }
}

RedisReply RedisRouter::Run(std::vector<std::string_view>& command, std::string_view script) {
  const Steady::time_point now = Steady::now();
  if (now - std::exchange(last_used_, now) > kLongestIdle) Disconnect();
  try {
    return Route(command, script);
  } catch (const RedisError&) {
    // A Sentinel that names a server which fails may be the only one that still does.
    if (connection_)
      site_->Demote(site_->settings().sentinel_name.empty() ? connection_->endpoint() : seed_);
    Disconnect();
    throw;
  }
}

RedisReply RedisRouter::Route(std::vector<std::string_view>& command, std::string_view script) {
  if (!connection_) {
    connection_ = ConnectToAny();
    node_ = connection_->endpoint().ToString();
  }
  std::optional<RedisConnection> importing;  // The key has moved, but its slot has not yet.
  bool load = !script.empty() && !digests_.contains(script);
  for (int redirects = 0;; ++redirects) {
    RedisConnection& server = importing ? *importing : *connection_;
    if (std::exchange(load, false)) {
      digests_[script] = TextOf(*server.Run({"SCRIPT", "LOAD", script}));
    }
    if (!script.empty()) command[1] = digests_[script];
    if (importing) server.Run({"ASKING"});
    RedisReply reply = server.Try(command);
    if (reply->type != REDIS_REPLY_ERROR) return reply;
    const std::string_view error = TextOf(*reply);
    if (redirects == kMaxRedirects) server.Fail(error);
    if (error.starts_with("NOSCRIPT") && !script.empty()) {
      load = true;
    } else if (error.starts_with("MOVED ")) {
      connection_ = Connect(RedirectTarget(error, server.endpoint()));
      node_ = connection_->endpoint().ToString();
      importing.reset();
    } else if (error.starts_with("ASK ")) {
      importing = Connect(RedirectTarget(error, server.endpoint()));
    } else {
      server.Fail(error);
    }
  }
}

}  // namespace inventoryd
