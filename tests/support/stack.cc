#include "support/stack.h"

namespace inventoryd::test {

MysqlServer& SharedMysql() {
  static MysqlServer server({.faulty_disk = true});
  return server;
}

Stack::Stack(const StackOptions& options)
    : mysql_(options.mysql != nullptr ? *options.mysql : SharedMysql()),
      database_(mysql_.CreateDatabase()) {
  using enum StackOptions::Redis;
  direct_.mysql = mysql_.Url(database_);
  direct_.redis = options.redis == kServer    ? redis_.emplace().url()
                  : options.redis == kCluster ? cluster_.emplace().url()
                                              : "redis://" + LoopbackAddress(FreePort());
  direct_.flags = options.flags;
  // A busy machine must not move a test to the other path. Flags override this.
  direct_.environment["INVENTORYD_REDIS_TIMEOUT_MS"] = "5000";

  DaemonOptions settings = direct_;
  if (options.proxied) {
    settings.mysql = MysqlServer::Url(database_, mysql_proxy_.emplace(mysql_.port()).port());
    if (redis_) settings.redis = "redis://" + redis_proxy_.emplace(redis_->port()).address();
  }
  daemon_.emplace(settings);
  if (options.units != 1) {
    api::SetUnitsRequest request;
    request.set_units(options.units);
    client().SetUnits(request).ThrowIfFailed();
  }
  AwaitUsualMode();
}

std::string Stack::LogTail() {
  const std::string log = daemon().Log();
  return log.substr(log.size() - std::min<size_t>(log.size(), 1500));
}

void Stack::AwaitUsualMode() {
  client().AwaitMode(has_redis() ? api::UnitStatus::MODE_REDIS : api::UnitStatus::MODE_MYSQL);
}

}  // namespace inventoryd::test
