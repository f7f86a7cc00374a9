#include <google/protobuf/util/time_util.h>

#include "cli/fixture.h"
#include "support/proxy.h"

namespace inventoryd::test {
namespace {

using Commands = CtlTest;

TEST_F(Commands, TakeAnOrderFromDeliveryToSale) {
  Ok({"receive", "tea=10", "乌龙=a@b=3"});
  EXPECT_THAT(Ok({"freeze", "o1", "tea=4", "--ttl", "1h", "--order", "42"}),
              ContainsRegex("o1 is frozen until .*, order 42"));
  EXPECT_THAT(Ok({"freeze", "o1", "tea=4", "--order", "42"}), HasSubstr("already done"));
  Ok({"confirm", "o1", "tea=1"});
  EXPECT_EQ(Totals("tea"), "6/3/1");
  EXPECT_THAT(Ok({"stock", "tea"}),
              ContainsRegex("\ntea +default +- +- +6 +3 +1 +6 +0 +1 +0 +0 +0\n"));
  Ok({"release", "o1"});
  EXPECT_THAT(Ok({"reservation", "o1"}), HasSubstr("is confirmed"));
  EXPECT_EQ(FromJson<api::Stock>(Ok({"stock", "--prefix", "te", "--json"})).total().available(), 9);
  EXPECT_EQ(Totals("乌龙=a@b"), "3/0/0");
}

TEST_F(Commands, ExitCodesTellRefusalsFromMistakes) {
  Ok({"receive", "tea=1"});
  EXPECT_THAT(Ctl({"freeze", "o1", "tea=2"}), Ends(1, "INSUFFICIENT_STOCK"));
  EXPECT_THAT(Ctl({"--json", "confirm", "o2"}).out, HasSubstr(R"("reason":"UNKNOWN_RESERVATION")"));
  EXPECT_THAT(Ctl({"stock", "tea", "cup"}), Ends(1, "\"cup\" was never received"));
  EXPECT_THAT(Ctl({"freeze", "o1", "tea=0"}), Ends(2, "INVALID_REQUEST"));
  EXPECT_THAT(Ctl({"freeze", "o1", "tea=1.5"}), Ends(2, "SKU=QUANTITY"));
  EXPECT_THAT(Ctl({"freeze", "o1", "tea=1", "--ttl", "soon"}), Ends(2, "--ttl"));
  EXPECT_THAT(Ctl({"receive", "t\xff=1"}), Ends(2, "not UTF-8"));
  EXPECT_THAT(Ctl({"release", "o1", "--lot", "L"}), Ends(2, "apply to lines"));
  EXPECT_THAT(Ctl({"stok"}), Ends(2, "stok"));
  EXPECT_THAT(Ctl({}), Ends(2, "Exit codes"));
  EXPECT_EQ(Totals("tea"), "1/0/0");
}

TEST_F(Commands, AWriteWithNoAnswerNamesTheIdThatRepeatsIt) {
  Proxy proxy(daemon.port());
  std::atomic<bool> sent = false;
  proxy.SetHook([&](const Proxy::Chunk& chunk) {
    if (chunk.bytes.find("oolong") != std::string_view::npos) sent = true;
    return sent && chunk.direction == Proxy::Direction::kToClient ? Proxy::Action::kDrop
                                                                  : Proxy::Action::kPass;
  });
  const RunResult lost =
      RunProgram(CtlCommand(proxy.address(), {"receive", "oolong=5", "--timeout", "3s"}));
  ASSERT_THAT(lost, Ends(3, "--request-id ctl-"));
  const size_t begin = lost.err.find("ctl-");
  const std::string id = lost.err.substr(begin, lost.err.find('.', begin) - begin);
  Await("the first attempt", [&] { return Totals("oolong") == "5/0/0"; });
  EXPECT_THAT(Ok({"receive", "oolong=5", "--request-id", id}), HasSubstr("already done"));
  EXPECT_EQ(Totals("oolong"), "5/0/0");
}

TEST_F(Commands, MoveALotBetweenWarehouses) {
  Ok({"receive", "milk=10", "--warehouse", "north", "--lot", "L1", "--expiry", "2090-01-31"});
  Ok({"receive", "cup=1@south"});
  Ok({"transfer", "create", "t1", "milk=6", "--from", "north", "--to", "south", "--due",
      "2001-01-01"});
  Ok({"transfer", "approve", "t1"});
  Ok({"transfer", "ship", "t1"});
  EXPECT_THAT(Ok({"transfer", "list", "--overdue", "--state", "in_transit"}),
              ContainsRegex("t1 +in_transit +north +south"));
  EXPECT_THAT(Ctl({"transfer", "cancel", "t1"}), Ends(1, "WRONG_TRANSFER_STATE"));
  Ok({"transfer", "receive", "t1", "milk=5"});
  Ok({"transfer", "write-off", "t1"});
  Ok({"transfer", "complete", "t1"});
  EXPECT_THAT(Ok({"transfer", "show", "t1"}),
              AllOf(HasSubstr("is completed"), ContainsRegex("milk +L1 +6 +5 +1 +0")));
  EXPECT_THAT(Ok({"stock"}), AllOf(ContainsRegex("milk +south +L1 +2090-01-31 +5 "),
                                   ContainsRegex("milk +.total. +- +- +9 ")));
  EXPECT_EQ(FromJson<api::Stock>(Ok({"stock", "milk", "--warehouse", "north", "--json"}))
                .total()
                .available(),
            4);

  Ok({"transfer", "create", "t2", "milk=1", "--from", "north", "--to", "south"});
  Ok({"transfer", "approve", "t2"});
  Ok({"transfer", "ship", "t2"});
  EXPECT_THAT(Ok({"transfer", "return", "t2"}), HasSubstr("is failed"));
}

TEST_F(Commands, FlowsShowTheLatestOldestFirst) {
  Ok({"receive", "tea=9", "cup=1"});
  for (const char* id : {"o1", "o2", "o3"}) Ok({"freeze", id, "tea=1"});
  const RunResult latest = Ctl({"flows", "--sku", "tea", "-n", "2"});
  EXPECT_THAT(latest.out, AllOf(ContainsRegex("available -1, frozen \\+1 +7/2/0 +o2.*\n.*o3"),
                                Not(HasSubstr("o1"))));
  EXPECT_THAT(latest.err, HasSubstr("the latest 2 flows"));
  EXPECT_THAT(Ok({"flows", "--sku", "tea", "--since", "1h", "-n", "1"}), HasSubstr("receive"));
  EXPECT_THAT(Ok({"flows", "-n", "0"}), AllOf(HasSubstr("cup"), HasSubstr("o3")));
  EXPECT_EQ(Ok({"flows", "--until", "1h"}), "");
  EXPECT_EQ(FromJson<api::Flow>(Ok({"flows", "--reference", "o2", "--json"})).kind(), "freeze");
}

TEST_F(Commands, FollowedFlowsSurviveARestartAndResumeFromACursor) {
  Ok({"receive", "tea=9", "cup=9", "--request-id", "old"});
  daemon.client().AwaitFlushed();
  const std::string out = files.File("out");
  const std::string err = files.File("err");
  const auto await = [](const std::string& path, const std::string& text) {
    Await(text, [&] { return ReadFile(path).find(text) != std::string::npos; });
  };
  const Process follow(CtlCommand(daemon.address(), {"flows", "-f", "--sku", "tea", "--json"}),
                       {.output_file = out, .error_file = err});
  await(err, "following");
  Ok({"freeze", "first", "tea=1", "cup=1"});
  await(out, "\n");
  const auto first = FromJson<api::WatchFlowsResponse>(ReadFile(out));
  ASSERT_EQ(first.flows_size(), 1);
  EXPECT_EQ(first.flows(0).reference(), "first");

  daemon.Restart();
  Ok({"freeze", "second", "tea=1"});
  await(out, "second");

  const std::string resumed = files.File("resumed");
  const Process resume(CtlCommand(daemon.address(), {"flows", "-f", "--cursor", first.cursor()}),
                       {.output_file = resumed});
  await(resumed, "second");
  EXPECT_THAT(ReadFile(resumed), Not(HasSubstr("first")));
}

TEST_F(Commands, ReconcileFailsUntilADifferenceIsRepaired) {
  Ok({"receive", "tea=9"});
  daemon.client().AwaitFlushed();
  EXPECT_EQ(Ok({"reconcile"}), "0 differences\n");
  Mysql().Query(database, "UPDATE shelf SET available = available + 61");
  const RunResult found = Ctl({"reconcile", "tea"});
  EXPECT_EQ(found.exit_code, 1);
  EXPECT_THAT(found.out, ContainsRegex("tea .* 9 +70 +no "));
  EXPECT_THAT(Ok({"reconcile", "--repair"}), HasSubstr(", repaired"));
  EXPECT_EQ(Ok({"reconcile"}), "0 differences\n");
}

TEST_F(Commands, ArchiveGoesOnUntilAllOlderFlowsAreMoved) {
  // More than the 5,000 of one step.
  Arguments delivery = {"receive"};
  for (int sku = 0; sku < 2000; ++sku) delivery.push_back(std::to_string(sku) + "=1");
  for (int round = 0; round < 3; ++round) Ok(delivery);
  Ok({"freeze", "late", "7=1"});
  const auto late = FromJson<api::Flow>(Ok({"flows", "--reference", "late", "--json"}));
  const std::string before = google::protobuf::util::TimeUtil::ToString(late.time());

  EXPECT_THAT(Ok({"archive", "--before", "1h"}), HasSubstr("Moved 0 flows"));
  EXPECT_THAT(Ok({"archive", "--before", before}), HasSubstr("Moved 6,000 flows"));
  EXPECT_EQ(Mysql().QueryNumber(database, "SELECT COUNT(*) FROM inventory_log_archive"), 6000);
  EXPECT_THAT(Ok({"archive", "--before", before, "--json"}), HasSubstr(R"("flows":0)"));
  EXPECT_THAT(Ok({"flows", "--sku", "7"}), ContainsRegex("archive .*available \\+3 .*\n.*late"));
  EXPECT_EQ(Ok({"reconcile"}), "0 differences\n");

  EXPECT_THAT(Ctl({"archive"}), Ends(2, "--before"));
  EXPECT_THAT(Ctl({"archive", "--before", "2090-01-01"}), Ends(2, "lies in the future"));
}

TEST_F(Commands, ReservationsSayWhenArchivedOnesAreLeftOut) {
  Ok({"receive", "tea=9", "--lot", "L1"});
  Ok({"freeze", "early", "tea=1", "--order", "42", "--confirm"});
  Ok({"freeze", "late", "tea=1"});
  const RunResult whole = Ctl({"reservations", "--sku", "tea"});
  EXPECT_THAT(whole.out, ContainsRegex("early +confirmed +42 .*\nlate +frozen "));
  EXPECT_EQ(whole.err, "");
  EXPECT_EQ(FromJson<api::Reservation>(Ok({"reservations", "--state", "frozen", "--json"}))
                .reservation_id(),
            "late");

  const auto late = FromJson<api::Flow>(Ok({"flows", "--reference", "late", "--json"}));
  Ok({"archive", "--before", google::protobuf::util::TimeUtil::ToString(late.time())});
  const RunResult partial = Ctl({"reservations", "--sku", "tea"});
  EXPECT_THAT(partial.out, AllOf(HasSubstr("late"), Not(HasSubstr("early"))));
  EXPECT_THAT(partial.err, HasSubstr("are left out"));
  EXPECT_THAT(Ok({"reservations", "--order", "42"}), HasSubstr("early"));
  EXPECT_THAT(Ok({"reservations", "--sku", "tea", "--lot", "L1"}), HasSubstr("early"));
}

TEST_F(Commands, TheManualsQueriesFindWhatTheListsDoWithoutAScan) {
  constexpr int kOthers = 20'000;
  Ok({"receive", "tea=100000"});
  Ok({"freeze", "order-42", "tea=3", "--order", "basket-7"});
  Ok({"confirm", "order-42", "tea=1"});
  Ok({"confirm", "order-42", "tea=1"});
  for (int order = 0; order < kOthers;) {
    api::BatchRequest batch;
    while (batch.operations_size() < 1000) {
      api::FreezeRequest& freeze = *batch.add_operations()->mutable_freeze();
      freeze = Parse<api::FreezeRequest>("lines { sku: 'tea' quantity: 1 } confirm: true");
      freeze.set_reservation_id(std::to_string(++order));
      freeze.set_order_id(freeze.reservation_id());
    }
    daemon.client().Batch(batch).ThrowIfFailed();
  }
  daemon.client().AwaitFlushed();

  const std::string manual = ReadFile(SOURCE_FOLDER "/docs/reports.md");
  for (const auto& [title, rows] :
       {std::pair("-- The flows of a reference", 3),
        std::pair("-- The reservations of an order", 1), std::pair("-- Open holds", 1)}) {
    const size_t begin = manual.find('\n', manual.find(title));
    const std::string query = manual.substr(begin, manual.find(';', begin) - begin);
    MysqlSession session(Mysql(), database);
    EXPECT_THAT(session.Query(query), testing::Contains(testing::Contains("order-42")).Times(rows))
        << title;
    int64_t rows_read = 0;
    for (const auto& row : session.Query("SHOW SESSION STATUS LIKE 'Handler_read%'"))
      rows_read += std::stoll(row.at(1));
    EXPECT_LT(rows_read, kOthers / 4) << title;
  }
}

TEST_F(Commands, StockKeepsTheSalesOfLotsThatAreNoLongerListed) {
  for (int lot = 0; lot < 10; ++lot) Ok({"receive", "milk=1@north", "--lot", std::to_string(lot)});
  Ok({"freeze", "o1", "milk=10", "--confirm"});
  daemon.client()
      .Ship(Parse<api::ShipRequest>("reservation_id: 'o1' request_id: 's1'"))
      .ThrowIfFailed();
  // An order that passes many empty lots takes them off the list.
  Ok({"receive", "milk=1@south", "cup=1@south"});
  Ok({"freeze", "o2", "milk=1"});
  ASSERT_EQ(StockOf("milk").levels_size(), 1);

  EXPECT_THAT(Ok({"stock", "milk"}), ContainsRegex("milk +.total. +- +- +0 +1 +10 "));
  EXPECT_THAT(Ok({"stock", "milk", "--warehouse", "north"}),
              AllOf(ContainsRegex("milk +.total. +- +- +0 +0 +10 "), Not(HasSubstr("south"))));
  EXPECT_THAT(Ctl({"stock", "cup", "--warehouse", "north"}),
              Ends(1, "never received in \"north\""));
  EXPECT_THAT(Ctl({"stock", "cup", "--warehouse", "west"}), Ends(1, "UNKNOWN_WAREHOUSE"));
}

TEST_F(Commands, StockAsksForFewerSkusWhenTheirLevelsAreTooMany) {
  constexpr int kSkus = 201;
  constexpr int kStores = 500;  // one call shows 100,000 levels
  Arguments command = {"stock"};
  for (int sku = 0; sku < kSkus; ++sku) {
    api::ReceiveRequest delivery;
    delivery.set_request_id(command.emplace_back("item-" + std::to_string(sku)));
    for (int store = 0; store < kStores; ++store) {
      api::ReceiveLine& line = *delivery.add_lines();
      line.set_sku(command.back());
      line.set_warehouse(std::to_string(store));
      line.set_quantity(1);
    }
    daemon.client().Receive(delivery).ThrowIfFailed();
  }
  EXPECT_EQ(std::ranges::count(Ok(command), '\n'), 1 + kSkus * (kStores + 1));
}

TEST_F(Commands, StaleStockTellsAnUnknownSkuFromOneNeverReceived) {
  Ok({"receive", "tea=9", "cup=1"});
  daemon.client().AwaitFlushed();
  daemon.Kill();
  Proxy mysql(Mysql().port());
  daemon.options().redis = EmptyStores(database).redis;
  daemon.options().mysql = MysqlServer::Url(database, mysql.port());
  daemon.Restart();
  Ok({"freeze", "o1", "tea=1"});  // finds Redis empty, and so ends the epoch
  daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS);
  Ok({"stock", "tea"});

  mysql.SetReachable(false);
  Await("the outage", [&] { return !daemon.client().Serving(); });
  const RunResult stale = Ctl({"stock", "tea", "cup", "--allow-stale"});
  EXPECT_THAT(stale, Ends(3, "\"cup\" has no figures until MySQL is back"));
  EXPECT_THAT(stale.err, AllOf(HasSubstr("may be stale"), Not(HasSubstr("never received"))));
  EXPECT_THAT(stale.out, AllOf(ContainsRegex("tea +default"), Not(HasSubstr("cup"))));
}

TEST_F(Commands, UnitsSetsTheirNumberAndShowsBuckets) {
  Ok({"receive", "tea=9"});
  EXPECT_EQ(FromJson<api::GetStatusResponse>(Ok({"units", "3", "--json"})).units_size(), 3);
  EXPECT_THAT(Ok({"units", "--sku", "tea"}), ContainsRegex("\n +2 +[0-9]\nMoving"));
  EXPECT_THAT(Ctl({"units", "65"}), Ends(2, "65"));
}

TEST_F(Commands, StatusSucceedsOnlyWhileWritesCan) {
  Proxy mysql(Mysql().port());
  daemon.options().mysql = MysqlServer::Url(database, mysql.port());
  daemon.Restart();
  EXPECT_THAT(Ctl({"status"}), Ends(0, "serving"));
  EXPECT_EQ(Ok({"status", "--quiet"}), "");

  mysql.SetReachable(false);
  Await("the outage", [&] { return !daemon.client().Serving(); });
  EXPECT_THAT(Ctl({"status"}), Ends(3, "cannot serve writes"));
  EXPECT_THAT(Ctl({"status", "--quiet"}), Ends(3, "cannot serve writes"));

  daemon.Kill();
  EXPECT_THAT(Ctl({"status"}), Ends(3, "cannot reach"));
  EXPECT_THAT(Ctl({"receive", "tea=1"}).err, Not(HasSubstr("may have taken effect")));
}

TEST_F(Commands, TakeATokenFromAFlagAFileOrAVariable) {
  const std::string reader = "reader-token-0123456789";
  const std::string clerk = "clerk-token-0123456789";
  daemon.options().flags = {
      "--tokens-file",
      files.Write("tokens", "viewer read " + reader + "\nclerk warehouse " + clerk)};
  daemon.options().client.token = reader;
  daemon.Restart();
  const std::string clerk_file = files.Write("clerk", clerk + "\r\n");

  EXPECT_THAT(Ctl({"status"}), Ends(4, "--token-file"));
  Ok({"status", "--quiet"});
  EXPECT_THAT(Ctl({"receive", "tea=1", "--token", reader}), Ends(4, "PERMISSION_DENIED"));
  Ok({"receive", "tea=1", "--token-file", clerk_file});
  EXPECT_THAT(Ctl({"flows"}, {.environment = {{"INVENTORYCTL_TOKEN", reader}}}), Ends(0, "clerk"));
  const RunOptions as_clerk{.environment = {{"INVENTORYCTL_TOKEN_FILE", clerk_file}}};
  EXPECT_EQ(Ctl({"receive", "tea=1"}, as_clerk).exit_code, 0);
  EXPECT_EQ(Ctl({"receive", "tea=1", "--token", reader}, as_clerk).exit_code, 4);
  const RunResult whole_list = Ctl({"status", "--token-file", files.File("tokens")});
  EXPECT_THAT(whole_list, Ends(2, "one token alone"));
  EXPECT_THAT(whole_list.err, Not(HasSubstr(reader)));
  EXPECT_THAT(Ctl({"status", "--token-file", files.File("none")}), Ends(2, "No such file"));
}

TEST_F(Commands, SpeakMutualTls) {
  // One certificate is its own authority, and serves both sides.
  const std::string cert = files.File("cert.pem");
  const std::string key = files.File("key.pem");
  ASSERT_EQ(RunProgram({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=operator", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert})
                .exit_code,
            0);
  DaemonOptions options = daemon.options();
  daemon.Kill();
  options.flags = {"--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert};
  options.client = {.tls_ca = ReadFile(cert), .tls_cert = ReadFile(cert), .tls_key = ReadFile(key)};
  const Daemon secure(options);
  const auto status = [&](Arguments flags) {
    flags.emplace_back("status");
    return RunProgram(CtlCommand(secure.address(), flags));
  };
  EXPECT_THAT(status({"--tls-ca", cert, "--tls-cert", cert, "--tls-key", key}), Ends(0, "serving"));
  EXPECT_THAT(status({"--tls-ca", cert}), Ends(3, "--tls flags"));
  EXPECT_THAT(status({"--tls-cert", cert, "--tls-key", key}), Ends(3, "--tls flags"));
  EXPECT_THAT(status({}), Ends(3, "--tls flags"));
  EXPECT_THAT(status({"--tls-cert", cert}), Ends(2, "together"));
}

}  // namespace
}  // namespace inventoryd::test
