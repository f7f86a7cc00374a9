// The engine's parts in this process, on a real Redis and a new database.
#pragma once

#include <deque>

#include "engine/engine.h"
#include "mysql/open.h"
#include "redis/redis.h"
#include "support/stack.h"
#include "workers/reconciler.h"

namespace inventoryd {

v1::ReceiveRequest ReceiveOf(const std::string& id, const std::string& sku, int64_t quantity);
v1::FreezeRequest FreezeOf(const std::string& id, const std::string& sku, int64_t quantity);
template <class Step>
Step StepOf(const std::string& id) {
  Step step;
  step.set_reservation_id(id);
  return step;
}

// Throws unless MySQL is there at once.
Database OpenNow(const std::string& url);

struct Stores {
  // `contents` is SQL that fills the database before the migrations run.
  explicit Stores(const std::string& contents = "");

  test::Rows Query(const std::string& sql) const {
    return test::SharedMysql().Query(database, sql);
  }
  std::string Value(const std::string& sql) const { return Query(sql).at(0).at(0); }
  std::string key() const { return UnitKey(mysql.store_id(), 0); }
  // Redis's state of unit 0, and back to it, as after a restart from an old snapshot.
  std::string Snapshot() const { return redis.Command({"DUMP", key()}).text; }
  void Restore(const std::string& snapshot) const {
    redis.Command({"RESTORE", key(), "0", snapshot, "REPLACE"});
  }

  const std::string database = test::SharedMysql().CreateDatabase();
  test::RedisServer redis;
  Database mysql;
  LiveStoreFactory live;
};

inline v1::Reason ReasonOf(const Operation& operation) {
  const v1::Refusal* refusal = operation.outcome.refusal;
  return refusal != nullptr ? refusal->reason() : v1::REASON_UNSPECIFIED;
}

// Throws unless a reconciliation finds everything in agreement.
void RequireAgreement(Reconciler& reconciler);

// A round of one operation.
struct OneJob {
  explicit OneJob(Request request);
  v1::Reason reason() const { return ReasonOf(call.operations[0]); }

  BlockingCall call;
  Round round;
};

// A round of Freezes of one tea each, whose ids count from 0.
struct ManyFreezes {
  explicit ManyFreezes(int count);

  std::deque<v1::FreezeRequest> requests;
  BlockingCall call;
  Round round;
};

}  // namespace inventoryd
