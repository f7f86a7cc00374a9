// Moving stock between warehouses. At each step it is in exactly one place: available or frozen at
// the source, incoming at the destination, available there, or written off.
#include <algorithm>
#include <map>

#include "domain/catalog/levels.h"
#include "domain/repeats.h"
#include "domain/rules.h"
#include "domain/tx/lookahead.h"

namespace inventoryd {
namespace {

using TransferStep = v1::AdvanceTransferRequest;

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

void AddTransferLine(Repeated<v1::TransferLine>& lines, const Need& need) {
  v1::TransferLine& line = *lines.Add();
  *line.mutable_sku() = need.sku;
  *line.mutable_lot() = need.lot;
  line.set_quantity(need.quantity);
}

bool Allows(v1::Transfer::State state, TransferStep::Step step) {
  switch (step) {
    case TransferStep::STEP_APPROVE:
      return state == v1::Transfer::STATE_PENDING;
    case TransferStep::STEP_SHIP:
      return state == v1::Transfer::STATE_ALLOCATING;
    case TransferStep::STEP_CANCEL:
      return state == v1::Transfer::STATE_PENDING || state == v1::Transfer::STATE_ALLOCATING;
    case TransferStep::STEP_COMPLETE:
      return state == v1::Transfer::STATE_RECEIVED;
    default:
      return state == v1::Transfer::STATE_IN_TRANSIT;
  }
}

class TransferEdit {
 public:
  TransferEdit(Tx& tx, v1::Transfer& transfer) : tx_(tx), transfer_(transfer) {}

  v1::Refusal* Approve() {
    Needs needs;
    for (const v1::TransferLine& line : transfer_.lines()) {
      needs.push_back({line.sku(), {}, line.lot(), line.quantity()});
      tx_.Get(SkuKey(line.sku()));  // So that one look-up loads them all.
    }
    Needs taken;
    v1::Refusal* shortages = nullptr;
    for (std::span<const Need> rest(needs); !rest.empty();) {
      const std::span<const Need> lines = NextSku(rest);
      for (const Need& need : lines) {
        if (v1::Refusal* refusal = RefuseIfBlocked(tx_, need.sku, need.lot)) return refusal;
      }
      shortages = PickLots(lines, taken, shortages);
    }
    if (shortages != nullptr) return shortages;
    if (std::ssize(taken) > kMaxAllocations) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                    "the transfer would take from {} levels; the limit is {}", taken.size(),
                    kMaxAllocations);
    }
    Repeated<v1::TransferLine> lines;
    for (const Need& need : taken) AddTransferLine(lines, need);
    *transfer_.mutable_lines() = lines;
    for (const v1::TransferLine& line : transfer_.lines()) {
      tx_.Post(stored::FLOW_KIND_TRANSFER_APPROVE, Source(line),
               {{kFree, -line.quantity()}, {kFrozen, line.quantity()}});
    }
    transfer_.set_state(v1::Transfer::STATE_ALLOCATING);
    return nullptr;
  }

  v1::Refusal* Ship() {
    for (const v1::TransferLine& line : transfer_.lines()) {
      if (v1::Refusal* refusal = RefuseIfBlocked(tx_, line.sku(), line.lot())) return refusal;
      if (auto* refusal = AddLevel(tx_, line.sku(), transfer_.to_warehouse(), line.lot())) {
        return refusal;
      }
      tx_.Post(stored::FLOW_KIND_TRANSFER_SHIP, Source(line), {{kFrozen, -line.quantity()}});
      tx_.Post(stored::FLOW_KIND_TRANSFER_SHIP, Destination(line), {{kIncoming, line.quantity()}});
    }
    transfer_.set_state(v1::Transfer::STATE_IN_TRANSIT);
    return nullptr;
  }

  void Cancel() {
    if (transfer_.state() == v1::Transfer::STATE_PENDING) {
      Mark(stored::FLOW_KIND_TRANSFER_CANCEL);
    } else {
      for (const v1::TransferLine& line : transfer_.lines()) {
        tx_.Post(stored::FLOW_KIND_TRANSFER_CANCEL, Source(line),
                 {{kFree, line.quantity()}, {kFrozen, -line.quantity()}});
      }
    }
    transfer_.set_state(v1::Transfer::STATE_FAILED);
  }

  void Complete() {
    Mark(stored::FLOW_KIND_TRANSFER_COMPLETE);
    transfer_.set_state(v1::Transfer::STATE_COMPLETED);
  }

  // Takes goods out of transit: they arrived, were lost, or came back.
  v1::Refusal* Land(TransferStep::Step step, const Needs& needs) {
    Needs in_transit;
    for (const v1::TransferLine& line : transfer_.lines()) {
      in_transit.push_back({line.sku(), {}, line.lot(), InTransit(line)});
    }
    const Shares shares = ShareOut(needs, in_transit);
    if (shares.unmet != nullptr) {
      return Refuse(tx_, v1::REASON_EXCEEDS_RESERVATION,
                    "transfer {} has {} of {} in transit, {} named", transfer_.transfer_id(),
                    shares.unmet_got, shares.unmet->sku, shares.unmet->quantity);
    }
    int64_t left = 0;
    for (int index = 0; index < transfer_.lines_size(); ++index) {
      v1::TransferLine& line = *transfer_.mutable_lines(index);
      if (shares.taken[index] > 0) LandLine(step, line, shares.taken[index]);
      left += InTransit(line);
    }
    if (step == TransferStep::STEP_RETURN_TO_SOURCE) {
      transfer_.set_state(v1::Transfer::STATE_FAILED);
    } else if (left == 0) {
      transfer_.set_state(v1::Transfer::STATE_RECEIVED);
    }
    return nullptr;
  }

  void Mark(stored::FlowKind kind) { tx_.Mark(kind, LevelKey("", transfer_.from_warehouse(), "")); }

 private:
  Key Source(const v1::TransferLine& line) const {
    return LevelKey(line.sku(), transfer_.from_warehouse(), line.lot());
  }
  Key Destination(const v1::TransferLine& line) const {
    return LevelKey(line.sku(), transfer_.to_warehouse(), line.lot());
  }

  struct SourceLot {
    std::string_view id;
    const stored::Lot* label;
    int64_t capacity;
  };

  // Those that the lines name, and as many others as they could need, in the order that they go
  // out.
  std::vector<SourceLot> SourceLots(std::span<const Need> lines) {
    const std::string_view sku = lines[0].sku;
    const auto* record = tx_.Get<stored::Sku>(SkuKey(sku));
    if (record == nullptr) return {};
    const Shelf shelf = ShelfOf(tx_, sku, transfer_.from_warehouse());
    int64_t wanted = 0;
    for (const Need& need : lines) wanted += need.quantity;

    std::map<std::string, SourceLot> by_place;
    const auto add = [&](std::string_view lot, bool named) -> int64_t {
      const stored::Lot& label = GetLot(tx_, sku, lot);
      if (label.blocked() || (!named && IsExpired(label, tx_.now()))) return 0;
      const SourceLot source{lot, &label, tx_.UpTo(shelf.LevelOf(lot), wanted)};
      by_place.emplace(PlaceOf(lot, label.expiry()), source);
      return source.capacity;
    };
    for (const Need& need : lines) {
      if (!need.lot.empty()) {
        add(need.lot, /*named=*/true);
        continue;
      }
      int64_t found = 0;
      Lookahead ahead(tx_);
      shelf.Each(*record, [&](std::string_view place) {
        return (found += add(LotAt(place), /*named=*/false)) < wanted && ahead.GoesOn();
      });
    }
    std::vector<SourceLot> lots;
    lots.reserve(by_place.size());
    for (const auto& [place, lot] : by_place) lots.push_back(lot);
    return lots;
  }

  v1::Refusal* PickLots(std::span<const Need> lines, Needs& taken, v1::Refusal* shortages) {
    const std::string_view sku = lines[0].sku;
    const std::string& from = transfer_.from_warehouse();
    const std::vector<SourceLot> lots = SourceLots(lines);
    const auto capacity = [&](int lot) { return lots[lot].capacity; };
    const auto fits = [&](int line, int lot) {
      return lines[line].lot.empty() ? !IsExpired(*lots[lot].label, tx_.now())
                                     : lines[line].lot == lots[lot].id;
    };
    Matching matching(lots.size(), capacity, fits);
    for (int line = 0; line < std::ssize(lines); ++line) {
      const int64_t quantity = lines[line].quantity;
      const int64_t got = matching.Fill(line, quantity);
      if (got < quantity) shortages = AddShortage(tx_, shortages, sku, from, quantity, got);
    }
    const Matching::Amounts by_lot = matching.Taken();
    for (size_t lot = 0; lot < lots.size(); ++lot) {
      if (by_lot[lot] > 0) taken.push_back({sku, {}, lots[lot].id, by_lot[lot]});
    }
    return shortages;
  }

  void LandLine(TransferStep::Step step, v1::TransferLine& line, int64_t quantity) {
    if (step == TransferStep::STEP_RECEIVE) {
      line.set_received(line.received() + quantity);
      tx_.Post(stored::FLOW_KIND_TRANSFER_RECEIVE, Destination(line),
               {{kFree, quantity}, {kIncoming, -quantity}});
    } else if (step == TransferStep::STEP_WRITE_OFF) {
      line.set_lost(line.lost() + quantity);
      tx_.Post(stored::FLOW_KIND_TRANSFER_WRITE_OFF, Destination(line), {{kIncoming, -quantity}});
    } else {
      line.set_returned(line.returned() + quantity);
      tx_.Post(stored::FLOW_KIND_TRANSFER_RETURN, Destination(line), {{kIncoming, -quantity}});
      tx_.Post(stored::FLOW_KIND_TRANSFER_RETURN, Source(line), {{kFree, quantity}});
    }
  }

  Tx& tx_;
  v1::Transfer& transfer_;
};

}  // namespace

Outcome CreateTransfer(Tx& tx, const v1::CreateTransferRequest& request) {
  const Needs needs = TransferNeeds(request.lines());
  Fingerprint content;
  content.Add(needs).Add(request.from_warehouse()).Add(request.to_warehouse());
  content.Add(Micros(ToTime(request.due_time())));
  const Key key = TransferKey(request.transfer_id());
  if (const auto* earlier = tx.Get<stored::Transfer>(key)) {
    if (earlier->fingerprint() != content.value()) return RefuseReuse(tx, key);
    return {tx.Copy(earlier->transfer()), true};
  }
  for (const Need& need : needs) tx.Get(SkuKey(need.sku));  // So that one look-up loads them all.
  for (const std::string* warehouse : {&request.from_warehouse(), &request.to_warehouse()}) {
    if (FindWarehouse(GetWarehouses(tx), *warehouse) < 0) {
      return RefuseUnknownWarehouse(tx, *warehouse);
    }
  }
  auto* record = tx.Make<stored::Transfer>();
  record->set_fingerprint(content.value());
  v1::Transfer& transfer = *record->mutable_transfer();
  for (const Need& need : needs) {
    if (tx.Get(SkuKey(need.sku)) == nullptr) return RefuseUnknownSku(tx, need.sku);
    AddTransferLine(*transfer.mutable_lines(), need);
  }
  transfer.set_transfer_id(request.transfer_id());
  transfer.set_state(v1::Transfer::STATE_PENDING);
  transfer.set_from_warehouse(request.from_warehouse());
  transfer.set_to_warehouse(request.to_warehouse());
  SetTime(transfer.mutable_create_time(), tx.now().time);
  if (request.has_due_time()) *transfer.mutable_due_time() = request.due_time();
  tx.Refer(request.transfer_id());
  TransferEdit(tx, transfer).Mark(stored::FLOW_KIND_TRANSFER_CREATE);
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
  const Fingerprint content = Fingerprint().Add(needs).Add(request.step());
  if (auto repeat = AnswerRepeat(tx, receipt, content, &transfer)) return *repeat;
  for (const v1::Line& line : request.lines()) {
    if (!line.warehouse().empty() && line.warehouse() != transfer.to_warehouse() &&
        line.warehouse() != transfer.from_warehouse()) {
      return Refuse(tx, v1::REASON_INVALID_REQUEST, "warehouse {} is no part of transfer {}",
                    line.warehouse(), request.transfer_id());
    }
  }
  if (!Allows(transfer.state(), request.step())) {
    return Refuse(tx, v1::REASON_WRONG_TRANSFER_STATE, "transfer {} is in {}, which allows no {}",
                  request.transfer_id(), v1::Transfer::State_Name(transfer.state()),
                  TransferStep::Step_Name(request.step()));
  }
  tx.Refer(request.transfer_id());
  tx.Put(key, record);
  TransferEdit edit(tx, transfer);
  v1::Refusal* refusal = nullptr;
  switch (request.step()) {
    case TransferStep::STEP_APPROVE:
      refusal = edit.Approve();
      break;
    case TransferStep::STEP_SHIP:
      refusal = edit.Ship();
      break;
    case TransferStep::STEP_CANCEL:
      edit.Cancel();
      break;
    case TransferStep::STEP_COMPLETE:
      edit.Complete();
      break;
    default:
      refusal = edit.Land(request.step(), needs);
  }
  return refusal != nullptr ? Outcome(refusal) : Outcome(&transfer, false);
}

Outcome GetTransfer(Tx& tx, const v1::GetTransferRequest& request) {
  const auto* record = tx.Get<stored::Transfer>(TransferKey(request.transfer_id()));
  if (record == nullptr) return RefuseUnknownTransfer(tx, request.transfer_id());
  return {tx.Copy(record->transfer()), false};
}

}  // namespace inventoryd
