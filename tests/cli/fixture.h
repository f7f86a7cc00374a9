#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include "support/client.h"
#include "support/daemon.h"
#include "support/mysql_server.h"
#include "support/redis_server.h"

namespace inventoryd::test {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

inline Arguments CtlCommand(const std::string& server, Arguments arguments) {
  arguments.insert(arguments.begin(), {INVENTORYCTL, "--server", server});
  return arguments;
}

inline void PrintTo(const RunResult& result, std::ostream* out) {
  *out << "exit " << result.exit_code << "\n" << result.out << result.err;
}

// Matches a run by its exit code and a part of its output or, if it failed, of its errors.
MATCHER_P2(Ends, code, text, "") {
  return arg.exit_code == code && (code == 0 ? arg.out : arg.err).find(text) != std::string::npos;
}

template <typename Message>
Message FromJson(const std::string& json) {
  Message message;
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &message).ok()) << json;
  return message;
}

// Each test gets a daemon with an empty database, on servers that all tests share.
class CtlTest : public ::testing::Test {
 protected:
  static MysqlServer& Mysql() {
    static MysqlServer server;
    return server;
  }

  static DaemonOptions EmptyStores(const std::string& database) {
    static RedisServer redis;
    redis.Command({"FLUSHALL"});
    return {.redis = redis.url(), .mysql = Mysql().Url(database)};
  }

  RunResult Ctl(const Arguments& arguments, const RunOptions& options = {}) const {
    return RunProgram(CtlCommand(daemon.address(), arguments), options);
  }

  // Runs a command that must succeed, and returns its output.
  std::string Ok(const Arguments& arguments) const {
    const RunResult result = Ctl(arguments);
    EXPECT_EQ(result.exit_code, 0) << ::testing::PrintToString(arguments) << result.err;
    return result.out;
  }

  api::Stock StockOf(const std::string& sku) {
    api::GetStockRequest request;
    request.add_skus(sku);
    return daemon.client().GetStock(request)->stocks(0);
  }

  // "AVAILABLE/FROZEN/SOLD", as the API reports it.
  std::string Totals(const std::string& sku) {
    const api::Stock stock = StockOf(sku);
    if (stock.levels().empty()) return "unknown";
    return std::to_string(stock.total().available()) + "/" +
           std::to_string(stock.total().frozen()) + "/" + std::to_string(stock.total().sold());
  }

  TempDir files;
  std::string database = Mysql().CreateDatabase();
  Daemon daemon{EmptyStores(database)};
};

}  // namespace inventoryd::test
