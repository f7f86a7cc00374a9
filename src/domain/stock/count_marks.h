// A nightly file finds most levels right. A large count decides that from the tables' snapshot, and
// neither loads nor writes those levels. It leaves one mark for them all, by which an older count
// that comes late is still superseded.
//
// One record orders the counts. A run is a row of counts with one `as_of`. Levels are passed over
// only if no other run came since the snapshot, and a late count applies only if no mark did.
#pragma once

#include "domain/outcome.h"
#include "domain/stock/count_history.h"

namespace inventoryd {

// A smaller count writes its time on each level.
inline constexpr int kLinesForAMark = 100;

// With no id, that of the record which orders them.
inline Key CountMarkKey(std::string_view request_id = {}) {
  return MakeKey(KeyKind::kCountMark, {request_id});
}

bool MayPassOverLevels(Tx& tx, const CountHistory& past, Time as_of);
// Null unless a mark that the snapshot lacks could supersede a count of that time.
v1::Refusal* RefuseIfMarkedMeanwhile(Tx& tx, const CountHistory& past, Time time);

void AddToMark(stored::CountMark& mark, const Key& level);
// Stages the mark, unless it is empty.
void NoteCount(Tx& tx, std::string_view request_id, Time as_of, stored::CountMark* mark);
void NoteUndo(Tx& tx, std::string_view request_id);

}  // namespace inventoryd
