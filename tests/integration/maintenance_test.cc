// The procedures of docs/operations.md.
#include <absl/strings/str_replace.h>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

class Maintenance : public Integration {
 protected:
  int64_t ArchiveUpTo(const std::string& time) const {
    return Number("SET @before = '" + time + "';" +
                  ReadFile(SOURCE_FOLDER "/config/archive-flows.sql"));
  }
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
  EXPECT_THAT(daemon.Log(), Not(HasSubstr("denied")));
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
  const std::string first_cut = Now();
  client.Batch(FreezesOf("open", "tea", 7)).ThrowIfFailed();
  client.AwaitFlushed();
  await_scheduled_run();

  EXPECT_GE(ArchiveUpTo(first_cut), 6);
  EXPECT_EQ(ArchiveUpTo(first_cut), 0);
  EXPECT_EQ(Number("SELECT COUNT(*) FROM inventory_log WHERE kind = 'freeze'"), 7);

  // Now the checkpoint lies inside the range.
  daemon.options().flags = {"--reconcile-interval-seconds", "0"};
  daemon.Restart();
  client.Confirm(ConfirmOf("open-0")).ThrowIfFailed();
  client.AwaitFlushed();
  EXPECT_GE(ArchiveUpTo(Now()), 8);
  EXPECT_EQ(Query("SELECT kind, sku, delta_available, delta_frozen, delta_sold FROM inventory_log"),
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
