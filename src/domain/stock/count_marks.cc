#include "domain/stock/count_marks.h"

namespace inventoryd {
namespace {

const stored::CountMark& OrderOfCounts(Tx& tx) {
  return tx.GetOrBlank<stored::CountMark>(CountMarkKey());
}

void JoinRun(Tx& tx, int64_t as_of) {
  if (OrderOfCounts(tx).run_as_of() == as_of) return;
  auto& order = tx.Edit<stored::CountMark>(CountMarkKey());
  order.set_run_as_of(as_of);
  order.set_runs(order.runs() + 1);
}

}  // namespace

bool MayPassOverLevels(Tx& tx, const CountHistory& past, Time as_of) {
  const stored::CountMark& order = OrderOfCounts(tx);
  return order.runs() == past.order.runs() && order.run_as_of() == Micros(as_of);
}

v1::Refusal* RefuseIfMarkedMeanwhile(Tx& tx, const CountHistory& past, Time time) {
  const stored::CountMark& order = OrderOfCounts(tx);
  if (order.newest_mark() <= Micros(time) || order.marks() == past.order.marks()) return nullptr;
  return Refuse(tx, v1::REASON_UNAVAILABLE, "a later count is under way: send this one again");
}

void AddToMark(stored::CountMark& mark, const Key& level) {
  const std::string_view sku = PartsOf(level)[0];
  if (mark.levels().empty() || sku < mark.first_sku()) *mark.mutable_first_sku() = sku;
  if (sku > mark.last_sku()) *mark.mutable_last_sku() = sku;
  mark.add_levels(StableHash(level));
}

void NoteCount(Tx& tx, std::string_view request_id, Time as_of, stored::CountMark* mark) {
  JoinRun(tx, Micros(as_of));
  if (mark->levels().empty()) return;
  tx.Put(CountMarkKey(request_id), mark);
  auto& order = tx.Edit<stored::CountMark>(CountMarkKey());
  order.set_marks(order.marks() + 1);
  order.set_newest_mark(std::max(order.newest_mark(), mark->time()));
}

void NoteUndo(Tx& tx, std::string_view request_id) {
  JoinRun(tx, /*as_of=*/-1);
  if (!tx.GetOrBlank<stored::CountMark>(CountMarkKey(request_id)).levels().empty())
    tx.Put(CountMarkKey(request_id), tx.Make<stored::CountMark>());
}

}  // namespace inventoryd
