// Moving stock between warehouses: the requests, and which step may follow which.
#include "domain/catalog/levels.h"
#include "domain/repeats.h"
#include "domain/rules.h"
#include "domain/transfers/transfer_edit.h"

namespace inventoryd {
namespace {

Key TransferKey(std::string_view id) { return MakeKey(KeyKind::kTransfer, {id}); }

v1::Refusal* RefuseUnknownTransfer(Tx& tx, std::string_view id) {
  return Refuse(tx, v1::REASON_UNKNOWN_TRANSFER, "there is no transfer {}", id);
}

// A transfer's warehouses are fixed, so only SKU and lot tell its lines apart.
Needs TransferNeeds(const Repeated<v1::Line>& lines) {
  Needs needs;
  for (const v1::Line& line : lines) needs.push_back({line.sku(), {}, line.lot(), line.quantity()});
  Merge(needs);
  return needs;
}

// A purchase order's lines create what they name, as those of Receive do.
template <class Request>
v1::Refusal* AddLevels(Tx& tx, const Request& request, std::string_view warehouse,
                       bool only_of_lots) {
  for (const v1::Line& line : request.lines()) tx.Want(SkuKey(line.sku()));
  for (const v1::Line& line : request.lines()) {
    if (only_of_lots && line.lot().empty()) continue;
    if (auto* refusal = AddLevel(tx, line.sku(), warehouse, line.lot(), line.lot_expiry(),
                                 request.allow_similar()))
      return refusal;
  }
  return nullptr;
}

bool Allows(const v1::Transfer& transfer, TransferStep::Step step) {
  const v1::Transfer::State state = transfer.state();
  switch (step) {
    case TransferStep::STEP_APPROVE:
      return state == v1::Transfer::STATE_PENDING;
    case TransferStep::STEP_SHIP:
      return state == v1::Transfer::STATE_ALLOCATING;
    case TransferStep::STEP_CANCEL:
      if (transfer.from_warehouse().empty()) return state == v1::Transfer::STATE_IN_TRANSIT;
      return state == v1::Transfer::STATE_PENDING || state == v1::Transfer::STATE_ALLOCATING;
    case TransferStep::STEP_COMPLETE:
      return state == v1::Transfer::STATE_RECEIVED;
    default:
      return state == v1::Transfer::STATE_IN_TRANSIT;
  }
}

bool HasShipped(const v1::Transfer& transfer) {
  if (transfer.state() != v1::Transfer::STATE_FAILED || transfer.from_warehouse().empty())
    return transfer.state() >= v1::Transfer::STATE_IN_TRANSIT;
  const auto came_back = [](const v1::TransferLine& it) { return it.returned() > 0; };
  return std::ranges::any_of(transfer.lines(), came_back);
}

v1::Refusal* TakeStep(Tx& tx, stored::Transfer& record, const TransferStep& request,
                      const Needs& needs) {
  TransferEdit edit(tx, record);
  const auto into = [&](const std::string& warehouse, const auto& step) {
    v1::Refusal* closed = RefuseIfClosed(tx, warehouse);
    return closed != nullptr ? closed : step();
  };
  const auto land = [&] {
    return request.allow_excess() ? edit.ReceiveWithExcess(needs)
                                  : edit.Land(request.step(), needs);
  };
  const std::string& destination = record.transfer().to_warehouse();
  switch (request.step()) {
    case TransferStep::STEP_APPROVE:
      return into(destination, [&] { return edit.Approve(); });
    case TransferStep::STEP_SHIP:
      return into(destination, [&] { return edit.Ship(needs); });
    case TransferStep::STEP_RECEIVE:
      if (!edit.is_purchase() || needs.empty()) return into(destination, land);
      return into(destination, [&] {
        v1::Refusal* refusal = AddLevels(tx, request, destination, /*only_of_lots=*/true);
        return refusal != nullptr ? refusal : edit.ReceivePurchase(needs, request.allow_excess());
      });
    case TransferStep::STEP_RETURN_TO_SOURCE:
      return into(record.transfer().from_warehouse(), land);
    case TransferStep::STEP_WRITE_OFF:
      return land();
    case TransferStep::STEP_CANCEL:
      edit.Cancel();
      return nullptr;
    default:
      edit.Complete();
      return nullptr;
  }
}

}  // namespace

Outcome CreateTransfer(Tx& tx, const v1::CreateTransferRequest& request) {
  const Needs needs = TransferNeeds(request.lines());
  Fingerprint content;
  content.Add(needs).Add(request.from_warehouse()).Add(request.to_warehouse());
  content.Add(Micros(ToTime(request.due_time()))).AddLotDates(request.lines());
  const bool is_purchase = request.from_warehouse().empty();
  const Key key = TransferKey(request.transfer_id());
  if (const auto* earlier = tx.Get<stored::Transfer>(key)) {
    if (earlier->fingerprint() != content.value()) return RefuseReuse(tx, key);
    return {tx.Copy(earlier->transfer()), true};
  }
  for (const Need& need : needs) tx.Get(SkuKey(need.sku));  // So that one look-up loads them all.
  for (const std::string* warehouse : {&request.from_warehouse(), &request.to_warehouse()}) {
    if (!warehouse->empty() && FindWarehouse(GetWarehouses(tx), *warehouse) < 0) {
      return RefuseUnknownWarehouse(tx, *warehouse);
    }
  }
  if (v1::Refusal* refusal = RefuseIfClosed(tx, request.to_warehouse())) return refusal;
  if (is_purchase) {
    if (auto* refusal = AddLevels(tx, request, request.to_warehouse(), /*only_of_lots=*/false))
      return refusal;
  }
  auto* record = tx.Make<stored::Transfer>();
  record->set_fingerprint(content.value());
  v1::Transfer& transfer = *record->mutable_transfer();
  for (const Need& need : needs) {
    if (GetSku(tx, need.sku) == nullptr) return RefuseUnknownSku(tx, need.sku);
    if (v1::Refusal* refusal = RefuseIfKit(tx, need.sku)) return refusal;
    AddTransferLine(*transfer.mutable_lines(), need);
  }
  transfer.set_transfer_id(request.transfer_id());
  transfer.set_state(v1::Transfer::STATE_PENDING);
  transfer.set_from_warehouse(request.from_warehouse());
  transfer.set_to_warehouse(request.to_warehouse());
  SetTime(transfer.mutable_create_time(), tx.now());
  if (request.has_due_time()) *transfer.mutable_due_time() = request.due_time();
  tx.Refer(request.transfer_id());
  TransferEdit edit(tx, *record);
  is_purchase ? edit.Purchase() : edit.Mark(stored::FLOW_KIND_TRANSFER_CREATE);
  tx.Put(key, record);
  return {&transfer, false};
}

Outcome AdvanceTransfer(Tx& tx, const v1::AdvanceTransferRequest& request) {
  const Key key = TransferKey(request.transfer_id());
  const auto* original = tx.Get<stored::Transfer>(key);
  if (original == nullptr) return RefuseUnknownTransfer(tx, request.transfer_id());
  stored::Transfer* record = tx.Copy(*original);
  v1::Transfer& transfer = *record->mutable_transfer();
  const Needs needs = TransferNeeds(request.lines());
  const Key receipt = ReceiptKey("AdvanceTransfer", request.transfer_id(), request.request_id());
  Fingerprint content = Fingerprint().Add(needs).Add(request.step()).AddLotDates(request.lines());
  if (request.allow_excess()) content.Add("allow_excess");
  if (auto repeat = AnswerRepeat(tx, receipt, content, &transfer)) return *repeat;
  for (const v1::Line& line : request.lines()) {
    if (!line.warehouse().empty() && line.warehouse() != transfer.to_warehouse() &&
        line.warehouse() != transfer.from_warehouse()) {
      return Refuse(tx, v1::REASON_INVALID_REQUEST, "warehouse {} is no part of transfer {}",
                    line.warehouse(), request.transfer_id());
    }
    if (!line.lot_expiry().empty() && !transfer.from_warehouse().empty()) {
      return Refuse(tx, v1::REASON_INVALID_REQUEST,
                    "lot_expiry goes only with a purchase order; UpdateLot corrects a date");
    }
  }
  if (request.allow_excess() ? !HasShipped(transfer) : !Allows(transfer, request.step())) {
    return Refuse(tx, v1::REASON_WRONG_TRANSFER_STATE, "transfer {} is in {}, which allows no {}",
                  request.transfer_id(), v1::Transfer::State_Name(transfer.state()),
                  TransferStep::Step_Name(request.step()));
  }
  tx.Refer(request.transfer_id());
  tx.Put(key, record);
  v1::Refusal* refusal = TakeStep(tx, *record, request, needs);
  return refusal != nullptr ? Outcome(refusal) : Outcome(&transfer, false);
}

Outcome GetTransfer(Tx& tx, const v1::GetTransferRequest& request) {
  const auto* record = tx.Get<stored::Transfer>(TransferKey(request.transfer_id()));
  if (record == nullptr) return RefuseUnknownTransfer(tx, request.transfer_id());
  return {tx.Copy(record->transfer()), false};
}

}  // namespace inventoryd
