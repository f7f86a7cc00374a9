// The handlers of every RPC.
#pragma once

#include "domain/validate.h"
#include "engine/recent_stock.h"
#include "rpc/call_stats.h"
#include "rpc/refusal_log.h"
#include "rpc/task_pool.h"
#include "store/reports.h"
#include "workers/reconciler.h"

namespace inventoryd {

// What it is given must outlive it, and it must outlive the server.
class Api {
 public:
  Api(Engine& engine, const Database& database, Reconciler& reconciler, CallStats& stats,
      std::string version);

  const Handlers& handlers() const { return handlers_; }
  // Health turns NOT_SERVING, and a reconciliation stops.
  void StartDraining() { draining_ = true; }
  // These go by what was last seen, and do not block. Without MySQL, Redis still has stale answers.
  bool CanRead() const;
  bool CanWrite() const;
  void FillStatus(v1::GetStatusResponse& status);

 private:
  // Finds the method by its request type.
  template <class Request>
  Handler& Add(Role role) {
    Handler& handler = handlers_[std::string(Request::descriptor()->full_name())];
    handler.role = role;
    handler.validate = [](const Message& request) {
      return Validate(static_cast<const Request&>(request));
    };
    return handler;
  }
  // `query` fills the response on a pool thread, or returns a refusal.
  template <class Request, class Response, class Query>
  Handler& AddQuery(Role role, TaskPool& pool, Query query) {
    Handler& handler = Add<Request>(role);
    handler.unary = [this, &pool, query](Exchange& exchange) {
      if (!engine_.monitor().mysql_up()) {
        return exchange.Refuse(v1::REASON_UNAVAILABLE, std::string(kMysqlDown));
      }
      pool.Run(exchange, [&exchange, query] {
        const v1::Refusal* refusal = query(static_cast<const Request&>(*exchange.request),
                                           static_cast<Response&>(*exchange.response), exchange);
        refusal != nullptr ? exchange.Refuse(*refusal) : exchange.Reply(*exchange.response);
      });
    };
    return handler;
  }

  // operations.cc
  template <class Given>
  void AddOperation(const OperationKind<Given>& kind);
  // For a write whose rule needs more than the request.
  template <class Given, class Wrapped>
  void AddWrapped(void (Api::*handle)(Exchange&));
  void AddOperations();
  void SetOperation(Exchange& exchange, Request request);
  void Submit(Exchange& exchange, Request request);
  void ReplyWithOutcome(Exchange& exchange);
  void NoteRefusal(const Operation& operation, std::string_view actor);
  void HandleBatch(Exchange& exchange);
  void ReplyToBatch(Exchange& exchange);
  // Runs `task` on a pool thread, once the tables hold every acknowledged write.
  void AfterFlush(Exchange& exchange, std::function<void()> task);
  void HandleCount(Exchange& exchange);
  void HandleUndoCount(Exchange& exchange);
  void HandleDeleteWarehouse(Exchange& exchange);

  // get_stock.cc
  void HandleGetStock(Exchange& exchange);

  // lists.cc
  template <class Request, class Response>
  void AddList();
  void AddLists();

  // flow_feed.cc
  void AddFlowFeed();

  // admin.cc
  void AddAdmin();
  void AddHealth();

  Engine& engine_;
  const Database& database_;
  Reports& reports_;
  Reconciler& reconciler_;
  CallStats& stats_;
  const std::string version_;
  std::atomic<bool> draining_ = false;
  Handlers handlers_;
  RecentStock recent_stock_;
  RefusalLog refusals_;
  TaskPool queries_{4, 256};
  TaskPool status_{1, 256};
  TaskPool stale_reads_{1, 4'096};
  TaskPool reconciliations_{1, 4};
  TaskPool archiving_{1, 4};
};

}  // namespace inventoryd
