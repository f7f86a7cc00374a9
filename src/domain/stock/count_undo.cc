// UndoCount: a count, as of the same time, of what the books had before.
#include "domain/repeats.h"
#include "domain/rules.h"
#include "domain/stock/count_marks.h"
#include "domain/stock/difference.h"
#include "domain/stock/on_hand.h"

namespace inventoryd {
namespace {

// Returns whether any quantity changed.
bool Restore(Tx& tx, const stored::CountedLevel& earlier, PastLevel past) {
  const Key& key = earlier.key();
  // Unlike a count, the books had not missed a transfer's excess.
  std::erase_if(past.write_offs, [](const auto& it) { return it.free_after < -kMaxTotal / 2; });
  v1::CountLine line;
  line.set_available(earlier.free());
  const int64_t delta = DifferenceOf(line, past, tx.Fact(key, kCounted)).delta;
  if (delta != 0) PostCounted(tx, key, delta);
  const int64_t moved = ChangeSetAside(tx, key, -earlier.set_aside_change());
  MakeUpLack(tx, key);
  tx.SetFact(key, kCountTime, std::min(earlier.count_time(), tx.Fact(key, kCountTime)));
  tx.SetFact(key, kSalesAtCount, earlier.sales_at_count());
  return delta != 0 || moved != 0;
}

}  // namespace

Outcome UndoCount(Tx& tx, const UndoWithHistory& undo) {
  const std::string& id = undo.request->request_id();
  auto* response = tx.Make<v1::UndoCountResponse>();
  const Key key = ReceiptKey("Count", "", id);
  const auto* receipt = tx.Get<stored::Receipt>(key);
  if (receipt == nullptr) {
    if (!undo.request->dry_run()) tx.Edit<stored::Receipt>(key).set_is_undone_early(true);
    return {response, false};
  }
  if (receipt->is_undone_early()) return {response, true};
  if (receipt->count_time() == 0)
    return Refuse(tx, v1::REASON_INVALID_REQUEST, "only a count with as_of can be undone");
  if (receipt->counted_size() != undo.levels)
    return Refuse(tx, v1::REASON_UNAVAILABLE, "the count has just changed: send this again");
  if (!undo.past)
    return Refuse(tx, v1::REASON_STALE_COUNT, "the flows since that count are archived");
  if (auto* refusal = RefuseIfMarkedMeanwhile(tx, *undo.past, FromMicros(receipt->count_time())))
    return refusal;

  response->set_known(true);
  tx.Refer(id, "undo");
  tx.NeedAllUnits();
  auto* rest = tx.Copy(*receipt);
  rest->clear_counted();
  for (size_t index = 0; const stored::CountedLevel& earlier : receipt->counted()) {
    const PastLevel& past = undo.past->levels[index++];
    if (past.has_later_mark || tx.Fact(earlier.key(), kCountTime) > receipt->count_time()) {
      *rest->add_counted() = earlier;
    } else if (Restore(tx, earlier, past)) {
      response->set_changed(response->changed() + 1);
    }
  }
  response->set_superseded(rest->counted_size());
  const bool has_mark = !tx.GetOrBlank<stored::CountMark>(CountMarkKey(id)).levels().empty();
  if (rest->counted_size() == receipt->counted_size() && !has_mark) return {response, true};
  NoteUndo(tx, id);
  tx.Put(key, rest);
  if (undo.request->dry_run()) tx.Discard();
  return {response, false};
}

}  // namespace inventoryd
