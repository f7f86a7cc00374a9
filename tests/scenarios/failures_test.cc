// One failure at a chosen moment. The fault suite mixes them at random.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

class Failures : public ShopOnEachPath {
 protected:
  void SetUp() override {
    Isolate({.flags = {"--redis-timeout-ms", "1000"}, .proxied = true});
    Given("tea 10");
    client().AwaitFlushed();
  }

  void TearDown() override {
    StoreProxy().SetHook(nullptr);
    ShopOnEachPath::TearDown();
  }

  Proxy& StoreProxy() {
    return stack().has_redis() ? stack().redis_proxy() : stack().mysql_proxy();
  }

  // Lets `decide` settle the fate of one reply: that of the script, or on the fallback that of the
  // commit, which has just applied the reservation kId.
  void OnceApplied(std::function<Proxy::Action()> decide) {
    StoreProxy().SetHook([this, decide = std::move(decide)](const Proxy::Chunk& chunk) {
      const bool applied = chunk.direction == Proxy::Direction::kToClient && !struck_ &&
                           (stack().has_redis() ? ScriptApplied(chunk) : Committed(chunk));
      return applied && !struck_.exchange(true) ? decide() : Proxy::Action::kPass;
    });
  }

  void ExpectOneHold() {
    EXPECT_TRUE(struck_);
    EXPECT_EQ(Held(kId), "FROZEN: tea@main frozen=2");
    EXPECT_EQ(Stock("tea"), "8/2/0");
    EXPECT_EQ(Moves("tea"), "receive 10/0/0, freeze -2/2/0");
    EXPECT_EQ(Freeze("the-rest", "tea 8").Name(), "OK");  // with any borrow that was cut short
  }

  static constexpr char kId[] = "the-reservation";

 private:
  bool ScriptApplied(const Proxy::Chunk& chunk) {
    if (chunk.request.find(kApplyCommand) == std::string_view::npos) return false;
    for (const RedisReply& key : stack().redis().Command({"KEYS", "inventoryd:*"}).elements) {
      for (const RedisReply& field : stack().redis().Command({"HKEYS", key.text}).elements) {
        if (field.text.ends_with(kId)) return true;
      }
    }
    return false;
  }

  bool Committed(const Proxy::Chunk& chunk) {
    return chunk.request.find("COMMIT") != std::string_view::npos &&
           chunk.request.find("INTO reservation") != std::string_view::npos &&
           !stack().Query("SELECT 1 FROM reservation").empty();
  }

  std::atomic<bool> struck_ = false;
};
ON_EACH_PATH(Failures);

TEST_P(Failures, WriteWhoseReplyIsCutOffAppliesOnce) {
  OnceApplied([] { return Proxy::Action::kCut; });
  Await("the freeze", [&] { return !Freeze(kId, "tea 2").unknown(); });
  ExpectOneHold();
}

TEST_P(Failures, WriteWhoseReplyIsHeldUpAppliesOnce) {
  OnceApplied([] { return Proxy::Action::kHold; });
  const Client hasty(stack().daemon().address(), {.deadline = Duration(500)});
  const auto request =
      Parse<api::FreezeRequest>(std::string("reservation_id: '") + kId + "'" + Lines("tea 2"));
  EXPECT_TRUE(hasty.Freeze(request).unknown());
  // Redis is given up for MySQL; MySQL can only be waited for.
  if (!stack().has_redis()) StoreProxy().Release();
  Await("the repeat", [&] { return !Send(request).unknown(); });
  ExpectOneHold();
}

TEST_P(Failures, RepeatAtAnotherDaemonAfterACrashHoldsOnce) {
  Daemon other(stack().direct());
  OnceApplied([&] {
    stack().daemon().Kill();
    return Proxy::Action::kCut;
  });
  const auto request =
      Parse<api::FreezeRequest>(std::string("reservation_id: '") + kId + "'" + Lines("tea 2"));
  EXPECT_TRUE(Send(request).unknown());
  EXPECT_EQ(other.client().Freeze(request).Name(), "OK");
  stack().daemon().Restart();
  ExpectOneHold();
}

// Without Redis, no snapshot can come back.
using Snapshots = Failures;
INSTANTIATE_TEST_SUITE_P(, Snapshots, testing::Values(Path::kRedis, Path::kUnits),
                         testing::PrintToStringParamName());

TEST_P(Snapshots, OldOneCannotSellStockAgain) {
  stack().redis().Command({"SAVE"});
  GivenHold("first", "tea 10");
  stack().redis().Restart();
  EXPECT_GT(stack().redis().Command({"DBSIZE"}).integer, 0);
  EXPECT_EQ(Freeze("second", "tea 10"), "INSUFFICIENT_STOCK");
  stack().AwaitUsualMode();
  EXPECT_EQ(Freeze("second", "tea 1"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Stock("tea"), "0/10/0");
}

// Here no connection breaks, so only the data can give the rollback away.
TEST_P(Snapshots, OldOneRestoredUnderALiveConnectionCannotSellStockAgain) {
  const RedisServer& redis = stack().redis();
  std::map<std::string, std::string> snapshot;
  for (const RedisReply& key : redis.Command({"KEYS", "inventoryd:*"}).elements) {
    snapshot[key.text] = redis.Command({"DUMP", key.text}).text;
  }
  ASSERT_FALSE(snapshot.empty());
  GivenHold("first", "tea 10");
  for (const auto& [key, value] : snapshot) redis.Command({"RESTORE", key, "0", value, "REPLACE"});
  EXPECT_EQ(Freeze("second", "tea 10"), "INSUFFICIENT_STOCK");
  EXPECT_EQ(Stock("tea"), "0/10/0");
}

}  // namespace
}  // namespace inventoryd::test
