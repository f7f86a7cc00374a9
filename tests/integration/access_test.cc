#include "integration/fixture.h"
#include "integration/raw_calls.h"

namespace inventoryd::test {
namespace {

class Access : public Integration {
 protected:
  static std::string TokenOf(const std::string& roles) { return "0123456789abcdef-" + roles; }

  DaemonOptions WithTokens(const std::string& text) const {
    return Options({"--tokens-file", files.Write("tokens", text)});
  }
};

std::string RoleNeededFor(const Method& method) {
  for (const char* verb : {"Get", "List", "Watch"}) {
    if (method.name.starts_with(verb)) return "read";
  }
  if (method.service.ends_with(".InventoryService")) return "orders";
  return method.service.ends_with(".WarehouseService") ? "warehouse" : "admin";
}

TEST_F(Access, EveryRpcWithEveryRoleAndWithNone) {
  const Arguments grants = {"read", "orders", "warehouse", "admin", "orders,warehouse"};
  std::string tokens = "# A comment, and an empty line.\n\n";
  for (size_t i = 0; i < grants.size(); ++i) {
    tokens += absl::StrCat("caller", i, " ", grants[i], " ", TokenOf(grants[i]), "\n");
  }
  Daemon daemon(WithTokens(tokens));
  const std::vector<Method> methods = ReflectApi(daemon.client());
  ASSERT_GE(methods.size(), 29);

  for (const std::string& roles : grants) {
    const Client client(daemon.address(), {.token = TokenOf(roles)});
    for (const Method& method : methods) {
      SCOPED_TRACE(method.name + " as " + roles);
      const std::string needed = RoleNeededFor(method);
      const Outcome outcome = CallRaw(client, method, {""});
      if (needed == "read" || roles == "admin" || roles.find(needed) != std::string::npos) {
        EXPECT_THAT(outcome.Name(), AnyOf("OK", "INVALID_REQUEST"));
      } else {
        EXPECT_EQ(outcome.Name(), "PERMISSION_DENIED");
        EXPECT_EQ(outcome.status.error_code(), grpc::PERMISSION_DENIED);
      }
    }
  }
  for (const std::string& token : {std::string(), TokenOf("admi"), TokenOf("admin2")}) {
    const Client stranger(daemon.address(), {.token = token});
    EXPECT_TRUE(stranger.Serving());
    for (const Method& method : methods) {
      const Outcome outcome = CallRaw(stranger, method, {""});
      EXPECT_EQ(outcome.Name(), "UNAUTHENTICATED") << method.name << " with '" << token << "'";
      EXPECT_EQ(outcome.status.error_code(), grpc::UNAUTHENTICATED);
    }
  }
}

TEST_F(Access, TokensFollowTheirFileAndABadOneChangesNothing) {
  Daemon daemon(WithTokens("old read " + TokenOf("old")));
  const Client old(daemon.address(), {.token = TokenOf("old")});
  const Client fresh(daemon.address(), {.token = TokenOf("new")});
  FlowWatch feed(old, {});
  ASSERT_TRUE(feed.Next());

  for (const char* bad : {"", "new read short"}) {
    const size_t logged = daemon.Log().size();
    files.Write("tokens", bad);
    Await("the warning",
          [&] { return daemon.Log().substr(logged).contains("keeping the old tokens"); });
    EXPECT_EQ(old.GetStatus({}).Name(), "OK");
    EXPECT_EQ(Client(daemon.address()).GetStatus({}).Name(), "UNAUTHENTICATED");
  }

  files.Write("tokens", "new read " + TokenOf("new"));
  Await("the new token", [&] { return fresh.GetStatus({}).ok(); });
  EXPECT_EQ(old.GetStatus({}).Name(), "UNAUTHENTICATED");
  EXPECT_FALSE(feed.Next());
  EXPECT_EQ(feed.outcome().Name(), "UNAUTHENTICATED");
}

TEST_F(Access, FlowsNameTheirCallerAndDeniedWritesLeaveNone) {
  Daemon daemon(WithTokens("dock warehouse " + TokenOf("warehouse") + "\r\no'shop\torders\t" +
                           TokenOf("orders") + "\r\n"));
  const Client dock(daemon.address(), {.token = TokenOf("warehouse")});
  const Client shop(daemon.address(), {.token = TokenOf("orders")});
  EXPECT_EQ(shop.Receive(ReceiveOf("tea", 99)).Name(), "PERMISSION_DENIED");
  EXPECT_EQ(dock.Receive(ReceiveOf("tea", 10)).Name(), "OK");
  EXPECT_EQ(dock.Freeze(FreezeOf("denied", "tea")).Name(), "PERMISSION_DENIED");
  EXPECT_EQ(shop.Batch(FreezesOf("order", "tea", 2)).Name(), "OK");
  shop.AwaitFlushed();

  Arguments flows;
  const auto listed = shop.ListFlows(Parse<api::ListFlowsRequest>("sku: 'tea'"));
  for (const api::Flow& flow : listed->flows()) {
    if (flow.kind() != "back_in_stock") flows.push_back(flow.kind() + " by " + flow.actor());
  }
  EXPECT_THAT(flows,
              testing::ElementsAre("receive by dock", "freeze by o'shop", "freeze by o'shop"));
  EXPECT_EQ(Totals(shop, "tea"), "8/2/0");
}

TEST_F(Access, BadTokenFilesAreRefused) {
  const std::string token = TokenOf("x");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"shop orders short", "16"},
      {"shop cashier " + token, "role"},
      {"# first\nshop " + token, "line 2"},
      {"shop orders " + token + " extra", "line 1"},
      {"shop orders " + token + "\ndock admin " + token, "line 2"},
      {"# nobody\n", "tokens-file"},
      {"", "tokens-file"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_THAT(FailedStart(WithTokens(text)), HasSubstr(cause)) << text;
  }
}

}  // namespace
}  // namespace inventoryd::test
