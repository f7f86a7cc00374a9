// GetStock, with its two ways to an answer that need not be current.
#include "rpc/api.h"

namespace inventoryd {
namespace {

// The part of a request that goes to the engine.
struct StockQuestion {
  const v1::GetStockRequest* request;
  Steady::time_point asked = Steady::now();
  std::vector<int> places;  // Of its SKUs in the response, if memory has answered for others.
};

bool AcceptsOldAnswers(const v1::GetStockRequest& request) {
  return Length(request.max_staleness()).count() > 0;
}

void ReplyWithStock(Exchange& exchange, const StockQuestion& question,
                    v1::GetStockResponse& answer) {
  if (question.places.empty()) return exchange.Reply(answer);
  auto& response = static_cast<v1::GetStockResponse&>(*exchange.response);
  for (int index = 0; const int place : question.places)
    response.mutable_stocks(place)->Swap(answer.mutable_stocks(index++));
  response.set_stale(answer.stale());
  exchange.Reply(response);
}

}  // namespace

void Api::HandleGetStock(Exchange& exchange) {
  const auto& request = static_cast<const v1::GetStockRequest&>(*exchange.request);
  if (!request.allow_stale() && !AcceptsOldAnswers(request)) return Submit(exchange, &request);

  auto* question = Arena::Create<StockQuestion>(exchange.arena, StockQuestion{&request});
  if (AcceptsOldAnswers(request)) {
    auto& response = static_cast<v1::GetStockResponse&>(*exchange.response);
    question->places =
        recent_stock_.Fill(request, question->asked - Length(request.max_staleness()), response);
    if (question->places.empty()) return exchange.Reply(response);
    auto* rest = New<v1::GetStockRequest>(exchange.arena);
    *rest = request;
    rest->clear_skus();
    for (const int place : question->places) rest->add_skus(request.skus(place));
    question->request = rest;
  }

  exchange.on_done = [this, question](Exchange& done) {
    Outcome& outcome = done.only_operation.outcome;
    if (outcome.refusal == nullptr) {
      auto& answer = static_cast<v1::GetStockResponse&>(*outcome.value);
      if (AcceptsOldAnswers(*question->request))
        recent_stock_.Keep(*question->request, question->asked, answer);
      return ReplyWithStock(done, *question, answer);
    }
    if (!question->request->allow_stale() || outcome.refusal->reason() != v1::REASON_UNAVAILABLE) {
      return ReplyWithOutcome(done);
    }
    stale_reads_.Run(done, [this, question, &done, &outcome] {
      outcome = engine_.stale_reader().Read(*question->request, done.arena);
      if (outcome.refusal != nullptr) return ReplyWithOutcome(done);
      auto& answer = static_cast<v1::GetStockResponse&>(*outcome.value);
      answer.set_stale(true);
      ReplyWithStock(done, *question, answer);
    });
  };
  Submit(exchange, question->request);
}

}  // namespace inventoryd
