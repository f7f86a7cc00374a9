// The procedures of docs/operations.md.
#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

class Maintenance : public Integration {
 protected:
  std::string Now() const { return Query("SELECT UTC_TIMESTAMP(6)").at(0).at(0); }
};

TEST_F(Maintenance, TheDocumentedGrantIsEnough) {
  Query(ManualLine("CREATE USER inventoryd") +
        absl::StrReplaceAll(ManualLine("GRANT SELECT"), {{"inventory.*", database + ".*"}}));
  Daemon daemon({.redis = redis.url(),
                 .mysql = "mysql://inventoryd:PASSWORD@" + mysql.address() + "/" + database});
  ExpectSale(daemon.client());
  EXPECT_EQ(daemon.client().SetUnits(Parse<api::SetUnitsRequest>("units: 2")).Name(), "OK");
  ExpectSale(daemon.client(), "coffee");
  EXPECT_EQ(daemon.client().Reconcile(Parse<api::ReconcileRequest>("repair: true")).Name(), "OK");
  EXPECT_GT(Archive(daemon.client()), 0);
  EXPECT_THAT(daemon.Log(), Not(HasSubstr("denied")));
}

TEST_F(Maintenance, ArchiveWorksWherePrimaryKeysAreRequired) {
  const std::string setting =
      MysqlIsMariadb() ? "innodb_force_primary_key" : "sql_require_primary_key";
  Query("SET GLOBAL " + setting + " = ON");
  const absl::Cleanup put_back = [&] { Query("SET GLOBAL " + setting + " = OFF"); };
  Daemon daemon(Options());
  ExpectSale(daemon.client());
  EXPECT_GT(Archive(daemon.client()), 0);
}

TEST_F(Maintenance, ArchiveEndsThoughEachStepFindsNewFlows) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 100)).ThrowIfFailed();
  api::ArchiveRequest request;
  *request.mutable_before() = Instant();
  for (int step = 0; !client.Archive(request)->done(); ++step) {
    ASSERT_LT(step, 3);
    client.Freeze(FreezeOf(absl::StrCat("r", step), "tea")).ThrowIfFailed();
  }
  EXPECT_EQ(Query("SELECT kind FROM inventory_log_archive"), Rows{{"receive"}});
}

TEST_F(Maintenance, ArchivedSalesKeepTheirDay) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  client.Receive(ReceiveOf("tea", 100)).ThrowIfFailed();
  const auto sell = [&](const std::string& id, int64_t quantity) {
    api::FreezeRequest sale = FreezeOf(id, "tea", quantity);
    sale.set_confirm(true);
    client.Freeze(sale).ThrowIfFailed();
    client.AwaitFlushed();
  };
  sell("last-month", 30);
  Query("UPDATE flow SET time = time - INTERVAL 40 DAY");
  sell("this-month", 5);
  EXPECT_GT(Archive(client), 0);
  EXPECT_EQ(Number("SELECT SUM(delta_sold) FROM inventory_log WHERE time > UTC_DATE() - INTERVAL "
                   "20 DAY"),
            5);
  EXPECT_EQ(Number("SELECT SUM(delta_sold) FROM inventory_log"), 35);
}

TEST_F(Maintenance, AListBySkuSaysWhatTheArchiveHides) {
  Daemon daemon(Options());
  const Client& client = daemon.client();
  const auto by_sku = Parse<api::ListReservationsRequest>("sku: 'tea'");
  ExpectSale(client);
  client.AwaitFlushed();
  EXPECT_FALSE(client.ListReservations(by_sku)->has_archived_until());
  Archive(client);
  EXPECT_TRUE(client.ListReservations(by_sku)->has_archived_until());
  EXPECT_EQ(client.ListReservations({})->reservations_size(), 1);
  EXPECT_EQ(client.Archive({}).Name(), "INVALID_REQUEST");
}

TEST_F(Maintenance, ArchivedFlowsStillAddUp) {
  Daemon daemon(Options({"--reconcile-interval-seconds", "1"}));
  const Client& client = daemon.client();
  const auto await_scheduled_run = [&] {
    const std::string began_and_ended =
        "SELECT start_time > '" + Now() + "' AND end_time > start_time FROM reconcile_state";
    Await("a scheduled reconciliation", [&] { return Number(began_and_ended) == 1; });
  };
  for (const char* sku : {"tea", "coffee"}) ExpectSale(client, sku);
  client.AwaitFlushed();
  const auto first_cut = Instant();
  client.Batch(FreezesOf("open", "tea", 7)).ThrowIfFailed();
  client.AwaitFlushed();
  await_scheduled_run();

  EXPECT_GE(Archive(client, first_cut), 6);
  EXPECT_EQ(Archive(client, first_cut), 0);
  EXPECT_EQ(Number("SELECT COUNT(*) FROM inventory_log WHERE kind = 'freeze'"), 7);

  // Now the checkpoint lies inside the range.
  daemon.options().flags = {"--reconcile-interval-seconds", "0"};
  daemon.Restart();
  client.Confirm(ConfirmOf("open-0")).ThrowIfFailed();
  client.AwaitFlushed();
  EXPECT_GE(Archive(client), 8);
  EXPECT_EQ(Query("SELECT kind, sku, SUM(delta_available), SUM(delta_frozen), SUM(delta_sold) "
                  "FROM inventory_log GROUP BY kind, sku ORDER BY sku"),
            (Rows{{"archive", "coffee", "7", "0", "3"}, {"archive", "tea", "0", "6", "4"}}));
  EXPECT_EQ(Number("SELECT COUNT(*) - last_flow_id FROM inventory_log_archive, flush_state "
                   "GROUP BY last_flow_id"),
            0);

  daemon.options().flags = {"--reconcile-interval-seconds", "1"};
  daemon.Restart();
  client.Confirm(ConfirmOf("open-1")).ThrowIfFailed();
  await_scheduled_run();
  EXPECT_EQ(Number("SELECT open_differences FROM reconcile_state"), 0);
  EXPECT_EQ(client.Reconcile({})->difference_count(), 0);
  EXPECT_EQ(FlowWatch(client, {}).Next().value_or(api::WatchFlowsResponse()).flows_size(), 3);
  EXPECT_TRUE(client.Freeze(FreezeOf("sale-tea", "tea", 3))->replayed());

  // The movements since then can no longer be told from those before.
  EXPECT_EQ(client
                .Count(Parse<api::CountRequest>(
                    "request_id: 'old' as_of { seconds: 1 } lines { sku: 'tea' unsold: 9 }"))
                .Name(),
            "STALE_COUNT");
}

}  // namespace
}  // namespace inventoryd::test
