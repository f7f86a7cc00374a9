#pragma once

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "support/client.h"
#include "support/daemon.h"
#include "support/http.h"
#include "support/mysql_server.h"
#include "support/proxy.h"
#include "support/redis_server.h"

namespace inventoryd::test {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

// Started on first use. It offers no TLS. A test that stops it or changes it must put it back.
MysqlServer& SharedMysql();

// Gives each test an empty database and a Redis of its own.
class Integration : public testing::Test {
 protected:
  DaemonOptions Options(Arguments flags = {}) const;
  DaemonOptions OptionsThrough(const Proxy& mysql_proxy, Arguments flags = {}) const;
  Rows Query(const std::string& sql) const { return mysql.Query(database, sql); }
  int64_t Number(const std::string& sql) const { return mysql.QueryNumber(database, sql); }

  MysqlServer& mysql = SharedMysql();
  std::string database = mysql.CreateDatabase();
  RedisServer redis;
  TempDir files;
};

// Runs a daemon that must refuse to start, and returns what it said.
std::string FailedStart(DaemonOptions options);

// Makes `proxy` hold back every append to the journal, and sets `held` at the first.
void HoldJournalAppends(Proxy& proxy, std::atomic<bool>& held);

api::ReceiveRequest ReceiveOf(const std::string& sku, int64_t quantity);
api::FreezeRequest FreezeOf(const std::string& id, const std::string& sku, int64_t quantity = 1,
                            std::chrono::seconds ttl = std::chrono::minutes(30));
api::BatchRequest FreezesOf(const std::string& id_prefix, const std::string& sku, int count,
                            std::chrono::seconds ttl = std::chrono::minutes(30));
api::ConfirmRequest ConfirmOf(const std::string& id);
api::GetStockRequest StockOf(const std::string& sku);
api::WatchFlowsRequest FromCursor(const std::string& cursor);

// Whether an alert with `text` comes within some seconds.
testing::AssertionResult EventuallyAlerts(const Client& client, const std::string& text);

// As "available/frozen/sold".
std::string Totals(const Client& client, const std::string& sku);
// Receives and sells a SKU that must be new, and expects the right totals.
void ExpectSale(const Client& client, const std::string& sku = "tea");

// Returns how many flows it moved.
int64_t Archive(const Client& client, const google::protobuf::Timestamp& before = Instant());

std::vector<std::string> LinesOf(const std::string& text);
// The line of docs/operations.md from `start` on, so that tests run what operators will copy.
std::string ManualLine(const std::string& start);
// PATH, after the folder of TEST_MYSQLD, so that the client programs match the server.
std::string PathWithMysqlTools();

}  // namespace inventoryd::test
