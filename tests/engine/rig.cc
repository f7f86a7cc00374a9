#include "engine/rig.h"

#include <spdlog/spdlog.h>

#include <csignal>

namespace inventoryd {

v1::ReceiveRequest ReceiveOf(const std::string& id, const std::string& sku, int64_t quantity) {
  v1::ReceiveRequest request;
  request.set_request_id(id);
  request.add_lines()->set_sku(sku);
  request.mutable_lines(0)->set_quantity(quantity);
  return request;
}

v1::FreezeRequest FreezeOf(const std::string& id, const std::string& sku, int64_t quantity) {
  auto request = StepOf<v1::FreezeRequest>(id);
  request.add_lines()->set_sku(sku);
  request.mutable_lines(0)->set_quantity(quantity);
  return request;
}

MysqlStores OpenNow(const std::string& url) {
  return OpenMysql(ParseMysqlUrl(url), [](const MysqlError& error) -> bool { throw error; })
      .value();
}

Stores::Stores(const std::string& contents) {
  if (!contents.empty()) Query(contents);
  mysql = OpenNow(test::SharedMysql().Url(database));
  // As the daemon does before it starts any thread.
  spdlog::set_level(spdlog::level::info);
  std::signal(SIGPIPE, SIG_IGN);
  RedisSettings settings = ParseRedisUrl(redis.url());
  settings.timeout = std::chrono::seconds(10);
  live = MakeRedisStores(settings, mysql.store_id);
}

OneJob::OneJob(Request request) : call({{request}}) {
  round.push_back({.call = &call, .operations = {call.operations.data()}});
}

}  // namespace inventoryd
