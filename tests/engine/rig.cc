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

Database OpenNow(const std::string& url) {
  MysqlSettings settings = ParseMysqlUrl(url);
  settings.flush_connections = 2;
  return OpenMysql(settings, [](const MysqlError& error) -> bool { throw error; }).value();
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

void RequireAgreement(Reconciler& reconciler) {
  v1::ReconcileResponse found;
  const auto never = [] { return false; };
  reconciler.Run({}, "", never, found);
  if (found.difference_count() > 0) throw std::runtime_error(found.DebugString());
}

OneJob::OneJob(Request request) : call({{request}}) {
  round.push_back({.call = &call, .operations = {call.operations.data()}});
}

ManyFreezes::ManyFreezes(int count) : call(std::vector<Operation>(count)), round{{.call = &call}} {
  for (Operation& operation : call.operations) {
    requests.push_back(FreezeOf(std::to_string(requests.size()), "tea", 1));
    operation.request = &std::as_const(requests.back());
    round[0].operations.push_back(&operation);
  }
  round[0].lines = count;
}

}  // namespace inventoryd
