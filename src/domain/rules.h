// The business rules, one function an operation. They do no I/O, and run unchanged on Redis, on
// MySQL and over several units. Requests must have passed Validate.
#pragma once

#include <vector>

#include "domain/outcome.h"
#include "domain/stock/count_history.h"
#include "inventory/v1/catalog.pb.h"
#include "inventory/v1/orders.pb.h"
#include "inventory/v1/stock.pb.h"
#include "inventory/v1/transfers.pb.h"

namespace inventoryd {

// Sweeps the hold if it is overdue. The outcome is a replay if it was not.
struct ExpireRequest {
  std::string reservation_id;
};

// Brings a SKU up to date: its levels' standings, its pre-orders or, of a kit, its notices. The
// outcome is a replay if it was.
struct SettleTermsRequest {
  std::string sku;
  // After its rows were rebuilt from the flows, all are looked at, and a flow says so.
  bool after_repair = false;
  Key repaired_level;
  std::string repair_note;
};

// No counter has a warehouse's totals, so the tables are asked. If they know it and name no SKU,
// it must run while they are locked.
struct WarehouseDeletion {
  const v1::DeleteWarehouseRequest* request = nullptr;
  bool known = false;
  std::string stocked_sku;
};

// Reads one unit's counters and records as they are. It has no rule, only results.
struct PeekRequest {
  std::vector<Key> keys;

  struct Found {
    Counter counter{};
    std::optional<std::string> record;
    bool damaged = false;
    bool operator==(const Found&) const = default;
  };
  std::vector<Found> found;
  int64_t generation = 0;
};

// One side of moving stock between buckets. A lend takes what it can of each amount; a credit adds
// it. Both do nothing in another generation, whose transaction has counted the stock as arrived.
struct MoveRequest {
  struct Amount {
    Key key;
    int64_t wanted = 0;
    int64_t supply = 0;  // See Tx::UpTo.
    int64_t moved = 0;   // The result.
  };
  bool credit = false;
  int64_t generation = 0;
  std::vector<Amount> amounts;  // Each key once.
};

// Of a line that has been shipped.
inline int64_t InTransit(const v1::TransferLine& line) {
  return line.quantity() - line.received() - line.lost() - line.returned();
}

Outcome Freeze(Tx& tx, const v1::FreezeRequest& request);
Outcome ImportOrder(Tx& tx, const v1::ImportOrderRequest& request);
Outcome Amend(Tx& tx, const v1::AmendRequest& request);
Outcome Confirm(Tx& tx, const v1::ConfirmRequest& request);
Outcome Release(Tx& tx, const v1::ReleaseRequest& request);
Outcome Expire(Tx& tx, const ExpireRequest& request);
Outcome Ship(Tx& tx, const v1::ShipRequest& request);
Outcome Cancel(Tx& tx, const v1::CancelRequest& request);
Outcome Reallocate(Tx& tx, const v1::ReallocateRequest& request);
Outcome Return(Tx& tx, const v1::ReturnRequest& request);
Outcome GetReservation(Tx& tx, const v1::GetReservationRequest& request);

Outcome Receive(Tx& tx, const v1::ReceiveRequest& request);
Outcome Adjust(Tx& tx, const v1::AdjustRequest& request);
Outcome SetAside(Tx& tx, const v1::SetAsideRequest& request);
Outcome Count(Tx& tx, const CountWithHistory& count);
Outcome UndoCount(Tx& tx, const UndoWithHistory& undo);
Outcome GetStock(Tx& tx, const v1::GetStockRequest& request);

Outcome CreateTransfer(Tx& tx, const v1::CreateTransferRequest& request);
Outcome AdvanceTransfer(Tx& tx, const v1::AdvanceTransferRequest& request);
Outcome GetTransfer(Tx& tx, const v1::GetTransferRequest& request);

Outcome UpdateWarehouse(Tx& tx, const v1::UpdateWarehouseRequest& request);
Outcome UpdateSkuPolicy(Tx& tx, const v1::UpdateSkuPolicyRequest& request);
Outcome GetSkuPolicy(Tx& tx, const v1::GetSkuPolicyRequest& request);
Outcome UpdateKit(Tx& tx, const v1::UpdateKitRequest& request);
Outcome BlockLot(Tx& tx, const v1::BlockLotRequest& request);
Outcome UpdateLot(Tx& tx, const v1::UpdateLotRequest& request);
Outcome DeleteSku(Tx& tx, const v1::DeleteSkuRequest& request);
Outcome DeleteWarehouse(Tx& tx, const WarehouseDeletion& deletion);
Outcome SettleTerms(Tx& tx, const SettleTermsRequest& request);

Outcome Peek(Tx& tx, PeekRequest& request);
Outcome Move(Tx& tx, MoveRequest& request);

}  // namespace inventoryd
