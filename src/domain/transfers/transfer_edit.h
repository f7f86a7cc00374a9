// The steps of a transfer. At each, its stock is in exactly one place: available or frozen at the
// source, incoming at the destination, available there, or written off. A purchase order has no
// source.
#pragma once

#include "domain/needs.h"
#include "domain/outcome.h"

namespace inventoryd {

using TransferStep = v1::AdvanceTransferRequest;

v1::TransferLine& AddTransferLine(Repeated<v1::TransferLine>& lines, const Need& need);

// The caller has checked that the state allows the step. Needs name no warehouse.
class TransferEdit {
 public:
  TransferEdit(Tx& tx, stored::Transfer& record)
      : tx_(tx), record_(record), transfer_(*record.mutable_transfer()) {}

  bool is_purchase() const { return transfer_.from_warehouse().empty(); }
  // Its levels must exist.
  void Purchase();
  // A purchase order's goods arrived, as the lots that the needs name. Those levels must exist.
  v1::Refusal* ReceivePurchase(const Needs& needs, bool allow_excess);

  v1::Refusal* Approve();
  v1::Refusal* Ship(const Needs& needs);
  // Takes goods out of transit: they arrived, were lost, or came back.
  v1::Refusal* Land(TransferStep::Step step, const Needs& needs);
  // Goods arrived, whether or not they are in transit.
  v1::Refusal* ReceiveWithExcess(const Needs& needs);
  void Cancel();
  void Complete();
  void Mark(stored::FlowKind kind) {
    tx_.Mark(
        kind,
        LevelKey("", is_purchase() ? transfer_.to_warehouse() : transfer_.from_warehouse(), ""));
  }

 private:
  struct SourceLot {
    std::string_view id;
    const stored::Lot* label;
    int64_t capacity;
  };

  Key Source(const v1::TransferLine& line) const {
    return LevelKey(line.sku(), transfer_.from_warehouse(), line.lot());
  }
  Key Destination(const v1::TransferLine& line) const {
    return LevelKey(line.sku(), transfer_.to_warehouse(), line.lot());
  }
  Needs Parts(int64_t (*quantity)(const v1::TransferLine&)) const;
  // `arrived` of the goods that stop being incoming become available.
  void PostIncoming(stored::FlowKind kind, const v1::TransferLine& line, int64_t change,
                    int64_t arrived = 0);
  v1::Refusal* ReceiveAsLot(v1::TransferLine& line, Need& need, int64_t quantity,
                            bool was_expected);
  bool GoesUnnamed(const stored::Lot& lot) const;
  std::vector<SourceLot> SourceLots(std::span<const Need> lines);
  v1::Refusal* PickLots(std::span<const Need> lines, Needs& taken, v1::Refusal* shortages);
  v1::Refusal* RefuseExcess(const Shares& shares, std::string_view what);
  v1::Refusal* RefuseTooManyLines(int64_t lines);
  void EndIfAllLanded();
  void LandShares(TransferStep::Step step, const Shares& shares);
  void LandLine(TransferStep::Step step, v1::TransferLine& line, int64_t quantity);
  v1::Refusal* ReceiveExcess(const Needs& needs);
  v1::Refusal* ReceiveUnexpected(v1::TransferLine& line, int64_t quantity);

  Tx& tx_;
  stored::Transfer& record_;
  v1::Transfer& transfer_;
};

}  // namespace inventoryd
