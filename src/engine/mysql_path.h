// A round's way while its unit is sealed: on the tables, where nothing can conflict.
#pragma once

#include "engine/path.h"

namespace inventoryd {

class MysqlPath : public Path {
 public:
  // For a round that only reads.
  MysqlPath(const EngineContext& context, std::unique_ptr<SealedRead> tables, const Scope& scope)
      : context_(context), tables_(std::move(tables)), scope_(scope) {}
  MysqlPath(const EngineContext& context, std::unique_ptr<SealedTx> tables, const Scope& scope)
      : context_(context), writable_(tables.get()), tables_(std::move(tables)), scope_(scope) {}

  const Scope& scope() const override { return scope_; }
  const View& view() const override { return view_; }
  bool Prepare(const Round& round) override;
  bool Load(std::span<const Key> keys) override;
  Applied Apply(Round& round, Tx& plan) override;
  bool Commit() override;

 private:
  const EngineContext& context_;
  SealedTx* const writable_ = nullptr;
  const std::unique_ptr<SealedRead> tables_;
  const Scope scope_;
  View view_;
};

// Plans, applies and commits in a transaction over all units. False if it did nothing.
bool RunOnAllUnits(Round& round, std::unique_ptr<SealedTx> tables, const EngineContext& context);

}  // namespace inventoryd
