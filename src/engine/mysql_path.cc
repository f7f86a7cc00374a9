#include "engine/mysql_path.h"

#include "engine/units/units.h"

namespace inventoryd {

bool MysqlPath::Prepare(const Round& round) {
  // Fewer ids than this cost less to look up than the filter's extra round trip.
  constexpr int kWorthTheFilter = 64;
  const bool filtered =
      writable_ != nullptr && LinesOf(round) >= kWorthTheFilter && context_.ids.CatchUp(*writable_);
  return Load(LikelyRecords(round, filtered ? &context_.ids : nullptr, view_));
}

bool MysqlPath::Load(std::span<const Key> keys) {
  tables_->Load(keys, view_);
  return true;
}

Path::Applied MysqlPath::Apply(Round& /*round*/, Tx& plan) {
  if (plan.writes()) writable_->Write(plan.FinishEntry());
  context_.units.NoteChange(plan);
  return Applied::kYes;
}

bool MysqlPath::Commit() {
  tables_->Commit();
  return true;
}

bool RunOnAllUnits(Round& round, std::unique_ptr<SealedTx> tables, const EngineContext& context) {
  MysqlPath path(context, std::move(tables), {});
  const std::unique_ptr<Tx> plan = Plan(round, path, context);
  return plan && path.Apply(round, *plan) == Path::Applied::kYes && path.Commit();
}

}  // namespace inventoryd
