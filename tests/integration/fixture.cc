#include "integration/fixture.h"

#include <absl/strings/str_split.h>

#include <thread>

namespace inventoryd::test {

MysqlServer& SharedMysql() {
  // MariaDB and MySQL turn TLS off in different ways.
  static MysqlServer server({.arguments = {"--loose-skip-ssl", "--tls-version="}});
  return server;
}

DaemonOptions Integration::Options(Arguments flags) const {
  return {.redis = redis.url(), .mysql = mysql.Url(database), .flags = std::move(flags)};
}

DaemonOptions Integration::OptionsThrough(const Proxy& mysql_proxy, Arguments flags) const {
  DaemonOptions options = Options(std::move(flags));
  options.mysql = MysqlServer::Url(database, mysql_proxy.port());
  return options;
}

std::string FailedStart(DaemonOptions options) {
  options.await_healthy = false;
  Daemon daemon(std::move(options));
  // Codes from 128 are deaths by a signal.
  EXPECT_THAT(daemon.process().Wait(), testing::Optional(AllOf(testing::Gt(0), testing::Lt(128))))
      << daemon.Log();
  return daemon.Log();
}

void HoldJournalAppends(Proxy& proxy, std::atomic<bool>& held) {
  proxy.SetHook([&held](const Proxy::Chunk& chunk) {
    if (chunk.bytes.find("INSERT INTO journal") == std::string::npos) return Proxy::Action::kPass;
    held = true;
    return Proxy::Action::kHold;
  });
}

api::ReceiveRequest ReceiveOf(const std::string& sku, int64_t quantity) {
  api::ReceiveRequest request;
  request.set_request_id("receive-" + sku);
  api::ReceiveLine& line = *request.add_lines();
  line.set_sku(sku);
  line.set_quantity(quantity);
  return request;
}

api::FreezeRequest FreezeOf(const std::string& id, const std::string& sku, int64_t quantity,
                            std::chrono::seconds ttl) {
  api::FreezeRequest request;
  request.set_reservation_id(id);
  request.mutable_ttl()->set_seconds(ttl.count());
  api::Line& line = *request.add_lines();
  line.set_sku(sku);
  line.set_quantity(quantity);
  return request;
}

api::BatchRequest FreezesOf(const std::string& id_prefix, const std::string& sku, int count,
                            std::chrono::seconds ttl) {
  api::BatchRequest batch;
  for (int i = 0; i < count; ++i) {
    *batch.add_operations()->mutable_freeze() =
        FreezeOf(absl::StrCat(id_prefix, "-", i), sku, 1, ttl);
  }
  return batch;
}

api::ConfirmRequest ConfirmOf(const std::string& id) {
  api::ConfirmRequest request;
  request.set_reservation_id(id);
  return request;
}

api::GetStockRequest StockOf(const std::string& sku) {
  api::GetStockRequest request;
  request.add_skus(sku);
  return request;
}

api::WatchFlowsRequest FromCursor(const std::string& cursor) {
  api::WatchFlowsRequest request;
  request.set_cursor(cursor);
  return request;
}

testing::AssertionResult EventuallyAlerts(const Client& client, const std::string& text) {
  api::GetStatusResponse status;
  const auto alerts = [&] {
    status = client.GetStatus({}).response;
    return testing::Value(status.alerts(), Contains(HasSubstr(text)));
  };
  if (Eventually(alerts, 20s)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no alert has '" << text << "': " << status.DebugString();
}

std::string Totals(const Client& client, const std::string& sku) {
  const api::Quantities total = client.GetStock(StockOf(sku))->stocks(0).total();
  return absl::StrCat(total.available(), "/", total.frozen(), "/", total.sold());
}

void ExpectSale(const Client& client, const std::string& sku) {
  EXPECT_EQ(client.Receive(ReceiveOf(sku, 10)).Name(), "OK");
  EXPECT_EQ(client.Freeze(FreezeOf("sale-" + sku, sku, 3)).Name(), "OK");
  EXPECT_EQ(client.Confirm(ConfirmOf("sale-" + sku)).Name(), "OK");
  EXPECT_EQ(Totals(client, sku), "7/0/3");
}

int64_t Archive(const Client& client, const google::protobuf::Timestamp& before) {
  api::ArchiveRequest request;
  *request.mutable_before() = before;
  int64_t flows = 0;
  Await("the archive", [&] {
    const api::ArchiveResponse step = client.Archive(request).value();
    flows += step.flows();
    return step.done();
  });
  return flows;
}

std::vector<std::string> LinesOf(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

std::string ManualLine(const std::string& start) {
  const std::string manual = ReadFile(SOURCE_FOLDER "/docs/operations.md");
  const size_t at = manual.find(start);
  if (at == std::string::npos) throw std::runtime_error("the manual lacks " + start);
  return manual.substr(at, manual.find('\n', at) - at);
}

std::string PathWithMysqlTools() {
  const std::filesystem::path server = EnvironmentOr("TEST_MYSQLD", "/usr/bin/mysqld");
  return server.parent_path().string() + ":" + EnvironmentOr("PATH", "");
}

}  // namespace inventoryd::test
