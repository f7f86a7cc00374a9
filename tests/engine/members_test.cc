// Which of several servers is taken for the primary.
#include "mysql/primary/members.h"

#include <gtest/gtest.h>

namespace inventoryd {
namespace {

class ChoiceOfPrimary : public testing::Test {
 protected:
  static constexpr int64_t kTerm = 10;

  // The daemon writes to the first.
  ChoiceOfPrimary() {
    members.Follow("a", kTerm);
    See(0, {.server = "a", .writable = true, .term = kTerm, .owns_term = true});
  }

  void See(int index, Sighting seen) {
    seen.endpoint = {"host", index};
    members.Note(index, std::move(seen), now += std::chrono::seconds(1), last_commit);
  }
  void SeeSecond(bool writable, int64_t term = kTerm) {
    See(1, {.server = "b", .writable = writable, .term = term});
  }
  void Commit() { last_commit = now += std::chrono::seconds(1); }
  int Best() const { return members.Candidates().at(0).port; }

  Members members{2};
  Steady::time_point now;
  Steady::time_point last_commit;
};

TEST_F(ChoiceOfPrimary, APromotedReplicaSucceedsOnlyAPrimaryThatFailsOrCannotCommit) {
  SeeSecond(/*writable=*/false);
  SeeSecond(/*writable=*/true);
  EXPECT_FALSE(members.HasSuccessor(/*commits_hang=*/false));
  EXPECT_TRUE(members.HasSuccessor(/*commits_hang=*/true));
  EXPECT_EQ(Best(), 1);
  See(0, {.fault = "no answer"});
  EXPECT_TRUE(members.HasSuccessor(/*commits_hang=*/false));
}

TEST_F(ChoiceOfPrimary, AReplicaThatWasAlwaysWritableIsNotTakenWhenThePrimaryStalls) {
  SeeSecond(/*writable=*/true);
  EXPECT_EQ(Best(), 0);
  Commit();
  SeeSecond(/*writable=*/true);
  EXPECT_EQ(members.Rivals().size(), 1);
  See(0, {.fault = "no answer"});
  EXPECT_FALSE(members.HasSuccessor(/*commits_hang=*/true));
  EXPECT_THROW(Best(), MysqlError);

  See(0, {.server = "a", .writable = false, .term = kTerm});
  EXPECT_EQ(Best(), 1);
}

TEST_F(ChoiceOfPrimary, TheLaterTermWins) {
  SeeSecond(/*writable=*/true, kTerm - 1);
  See(0, {.fault = "no answer"});
  EXPECT_FALSE(members.HasSuccessor(/*commits_hang=*/true));
  See(0, {.server = "a", .writable = true, .term = kTerm, .owns_term = true});
  Commit();
  SeeSecond(/*writable=*/true, kTerm + 1);
  EXPECT_TRUE(members.HasSuccessor(/*commits_hang=*/false));
  EXPECT_EQ(Best(), 1);
}

TEST_F(ChoiceOfPrimary, APromotionCountsForMoreThanATermThatCannotCommit) {
  SeeSecond(/*writable=*/false);
  See(0, {.server = "a, restarted", .writable = true, .term = kTerm + 1, .owns_term = true});
  SeeSecond(/*writable=*/true);
  EXPECT_TRUE(members.HasPromotedOtherThan("a, restarted"));
  members.Follow("a, restarted", kTerm + 1);
  EXPECT_TRUE(members.HasSuccessor(/*commits_hang=*/true));
  EXPECT_EQ(Best(), 1);
}

TEST_F(ChoiceOfPrimary, TwoWritableStrangersAreNoChoice) {
  See(0, {.server = "a, restarted", .writable = true, .term = kTerm});
  SeeSecond(/*writable=*/true);
  EXPECT_THROW(Best(), MysqlError);
}

TEST_F(ChoiceOfPrimary, OnlyFaultsThatEveryMemberHasAreFinal) {
  See(0, {.fault = "access denied", .needs_setup = true});
  See(1, {.fault = "no answer"});
  EXPECT_THROW(Best(), MysqlError);
  See(1, {.fault = "access denied", .needs_setup = true});
  EXPECT_THROW(Best(), SetupError);
}

}  // namespace
}  // namespace inventoryd
