#include <absl/strings/str_split.h>
#include <google/protobuf/struct.pb.h>

#include <regex>

#include "cli/fixture.h"
#include "support/http.h"

namespace inventoryd::test {
namespace {

using EveryRpc = CtlTest;

// By the daemon's own count, so that a new RPC fails here until some command calls it.
TEST_F(EveryRpc, HasACommand) {
  const int metrics = FreePort();
  daemon.options().flags = {"--metrics-listen", LoopbackAddress(metrics)};
  daemon.Restart();
  const std::string batch = files.Write(
      "batch", R"({"freeze": {"reservation_id": "b", "lines": [{"sku": "tea", "quantity": 1}]}})");
  const std::string orders =
      files.Write("orders.csv", "order,sku,quantity,warehouse\nold,tea,1,osaka\n");
  const std::string stock = files.Write("stock.csv", "sku,warehouse,on_hand\nmug,osaka,4\n");
  for (const std::string& command :
       Arguments{"warehouse set osaka",
                 "warehouse set typo",
                 "warehouse delete typo",
                 "warehouse list",
                 "receive tea=20@osaka cup=5@osaka --lot T1",
                 "receive tea=5@tokyo",
                 "adjust tea=-1@osaka --lot T1",
                 "set-aside tea=1@osaka --lot T1",
                 "count cup=0@osaka --lot T1",
                 "sku delete cup",
                 "lot block tea T1",
                 "lot unblock tea T1",
                 "lot update tea T1 --expiry 2090-01-31",
                 "policy tea --safety-stock 1",
                 "policy tea",
                 "kit pair tea=2",
                 "stock tea",
                 "stock",
                 "freeze o1 tea=2",
                 "amend o1 tea=4",
                 "confirm o1 tea=3",
                 "release o1",
                 "reallocate o1 tea=1 --to tokyo",
                 "cancel o1 tea=1",
                 "ship o1",
                 "return o1 tea=1 --disposition restock",
                 "reservation o1",
                 "reservations",
                 "batch " + batch,
                 "import-orders " + orders + " --state open --figure on-hand",
                 "transfer create t1 tea=1 --from osaka --to tokyo",
                 "transfer approve t1",
                 "transfer show t1",
                 "transfer list",
                 "flows",
                 "report sales",
                 "reconcile",
                 "archive --before now",
                 "units 2",
                 "units --sku tea",
                 "accept-loss"}) {
    Ok(absl::StrSplit(command, ' '));
  }
  const auto imported = FromJson<google::protobuf::Struct>(Ok({"import", stock, "--json"}));
  Ok({"import", "--undo", imported.fields().at("id").string_value()});
  const Process follow(CtlCommand(daemon.address(), {"flows", "--follow", "--cursor", "start"}),
                       {.output_file = files.File("feed")});
  Await("the feed", [&] { return ReadFile(files.File("feed")).contains("tea"); });

  // Each method has such a series from the start.
  const std::regex successes(R"re(inventoryd_calls_total\{method="(\w+)",reason="OK"\})re");
  int methods = 0;
  for (const auto& [series, calls] : Scrape(metrics)) {
    std::smatch method;
    // Watch is the health service's.
    if (!std::regex_match(series, method, successes) || method[1] == "Watch") continue;
    ++methods;
    EXPECT_GT(calls, 0) << "no command calls " << method[1];
  }
  EXPECT_GT(methods, 40);
}

}  // namespace
}  // namespace inventoryd::test
