#include "domain/transfers/transfer_edit.h"

#include <map>

#include "domain/orders/waiting_list.h"
#include "domain/rules.h"
#include "domain/stock/on_hand.h"
#include "domain/tx/lookahead.h"

namespace inventoryd {

v1::TransferLine& AddTransferLine(Repeated<v1::TransferLine>& lines, const Need& need) {
  v1::TransferLine& line = *lines.Add();
  *line.mutable_sku() = need.sku;
  *line.mutable_lot() = need.lot;
  line.set_quantity(need.quantity);
  return line;
}

Needs TransferEdit::Parts(int64_t (*quantity)(const v1::TransferLine&)) const {
  Needs parts;
  for (const v1::TransferLine& line : transfer_.lines())
    parts.push_back({line.sku(), {}, line.lot(), quantity(line)});
  return parts;
}

v1::Refusal* TransferEdit::RefuseExcess(const Shares& shares, std::string_view what) {
  return Refuse(tx_, v1::REASON_EXCEEDS_RESERVATION,
                "transfer {} has {} of {} {}, {} named; RECEIVE with allow_excess takes more",
                transfer_.transfer_id(), shares.unmet_got, shares.unmet->sku, what,
                shares.unmet->quantity);
}

v1::Refusal* TransferEdit::RefuseTooManyLines(int64_t lines) {
  if (lines <= kMaxAllocations) return nullptr;
  return Refuse(tx_, v1::REASON_INVALID_REQUEST,
                "the transfer would take from {} levels; the limit is {}", lines, kMaxAllocations);
}

void TransferEdit::PostIncoming(stored::FlowKind kind, const v1::TransferLine& line, int64_t change,
                                int64_t arrived) {
  tx_.Post(kind, Destination(line), {{kIncoming, change}, {kFree, arrived}});
  if (!transfer_.has_due_time()) return;
  NoteDelivery(ShelfOf(tx_, line.sku(), transfer_.to_warehouse()), ToTime(transfer_.due_time()),
               change);
}

bool TransferEdit::GoesUnnamed(const stored::Lot& lot) const {
  const v1::Warehouse& source = ShelfOf(tx_, {}, transfer_.from_warehouse()).settings();
  return !lot.blocked() && !IsExpired(lot, source, tx_.now());
}

// Those that the lines name, and as many others as they could need, in the order that they go
// out.
std::vector<TransferEdit::SourceLot> TransferEdit::SourceLots(std::span<const Need> lines) {
  const std::string_view sku = lines[0].sku;
  const auto* record = tx_.Get<stored::Sku>(SkuKey(sku));
  if (record == nullptr) return {};
  const Shelf shelf = ShelfOf(tx_, sku, transfer_.from_warehouse());
  int64_t wanted = 0;
  for (const Need& need : lines) wanted += need.quantity;

  std::map<std::string, SourceLot> by_place;
  const auto add = [&](std::string_view lot, bool named) -> int64_t {
    const stored::Lot& label = GetLot(tx_, sku, lot);
    if (!named && !GoesUnnamed(label)) return 0;
    const int64_t kept = KeptForPreOrders(shelf, *record, lot);
    const SourceLot source{lot, &label, tx_.UpTo(shelf.LevelOf(lot), wanted, kept)};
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

v1::Refusal* TransferEdit::PickLots(std::span<const Need> lines, Needs& taken,
                                    v1::Refusal* shortages) {
  const std::string_view sku = lines[0].sku;
  const std::string& from = transfer_.from_warehouse();
  const std::vector<SourceLot> lots = SourceLots(lines);
  const auto capacity = [&](int lot) { return lots[lot].capacity; };
  const auto fits = [&](int line, int lot) {
    return lines[line].lot.empty() ? GoesUnnamed(*lots[lot].label)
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

v1::Refusal* TransferEdit::Approve() {
  const Needs needs = Parts([](const v1::TransferLine& it) { return it.quantity(); });
  for (const Need& need : needs) {
    tx_.Get(SkuKey(need.sku));  // So that one look-up loads them all.
    if (need.lot.empty()) continue;
    v1::Line& named = *record_.add_named_lots();
    *named.mutable_sku() = need.sku;
    *named.mutable_lot() = need.lot;
  }
  Needs taken;
  v1::Refusal* shortages = nullptr;
  for (std::span<const Need> rest(needs); !rest.empty();)
    shortages = PickLots(NextSku(rest), taken, shortages);
  if (shortages != nullptr) return shortages;
  if (v1::Refusal* refusal = RefuseTooManyLines(std::ssize(taken))) return refusal;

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

v1::Refusal* TransferEdit::Ship(const Needs& needs) {
  TextSet named;
  for (const v1::Line& it : record_.named_lots()) named.insert(LotKey(it.sku(), it.lot()));
  for (const Need& need : needs) named.insert(LotKey(need.sku, need.lot));
  std::vector<int> stopped;
  for (const v1::TransferLine& line : transfer_.lines()) {
    const bool blocked = GetLot(tx_, line.sku(), line.lot()).blocked();
    stopped.push_back(blocked && !named.contains(LotKey(line.sku(), line.lot())) ? 1 : 0);
  }
  const Shares shares =
      ShareOut(needs, Parts([](const v1::TransferLine& it) { return it.quantity(); }), stopped);
  if (shares.unmet != nullptr) return RefuseExcess(shares, "approved");

  v1::Refusal* shortages = nullptr;
  for (int index = 0; index < transfer_.lines_size(); ++index) {
    v1::TransferLine& line = *transfer_.mutable_lines(index);
    const int64_t sent = shares.taken[index];
    line.set_unsent(line.quantity() - sent);
    tx_.Post(stored::FLOW_KIND_TRANSFER_SHIP, Source(line),
             {{kFree, line.unsent()}, {kFrozen, -line.quantity()}});
    line.set_quantity(sent);
    if (sent == 0) continue;
    if (stopped[index] != 0) return RefuseIfBlocked(tx_, line.sku(), line.lot());
    if (auto* refusal = AddLevel(tx_, line.sku(), transfer_.to_warehouse(), line.lot()))
      return refusal;
    if (needs.empty()) shortages = AddIfLacking(tx_, shortages, Source(line), sent);
    PostIncoming(stored::FLOW_KIND_TRANSFER_SHIP, line, sent);
  }
  transfer_.set_state(v1::Transfer::STATE_IN_TRANSIT);
  record_.set_source_time(Micros(tx_.now()));
  return shortages;
}

void TransferEdit::Cancel() {
  if (transfer_.state() == v1::Transfer::STATE_PENDING) {
    Mark(stored::FLOW_KIND_TRANSFER_CANCEL);
  } else if (is_purchase()) {
    for (v1::TransferLine& line : *transfer_.mutable_lines()) {
      line.set_unsent(InTransit(line));
      line.set_quantity(line.quantity() - line.unsent());
      if (line.unsent() > 0) PostIncoming(stored::FLOW_KIND_TRANSFER_CANCEL, line, -line.unsent());
    }
  } else {
    for (const v1::TransferLine& line : transfer_.lines()) {
      tx_.Post(stored::FLOW_KIND_TRANSFER_CANCEL, Source(line),
               {{kFree, line.quantity()}, {kFrozen, -line.quantity()}});
    }
  }
  transfer_.set_state(v1::Transfer::STATE_FAILED);
}

void TransferEdit::Complete() {
  Mark(stored::FLOW_KIND_TRANSFER_COMPLETE);
  transfer_.set_state(v1::Transfer::STATE_COMPLETED);
}

void TransferEdit::LandLine(TransferStep::Step step, v1::TransferLine& line, int64_t quantity) {
  if (step == TransferStep::STEP_RECEIVE) {
    line.set_received(line.received() + quantity);
    PostIncoming(stored::FLOW_KIND_TRANSFER_RECEIVE, line, -quantity, quantity);
  } else if (step == TransferStep::STEP_WRITE_OFF) {
    line.set_lost(line.lost() + quantity);
    PostIncoming(stored::FLOW_KIND_TRANSFER_WRITE_OFF, line, -quantity);
  } else {
    line.set_returned(line.returned() + quantity);
    PostIncoming(stored::FLOW_KIND_TRANSFER_RETURN, line, -quantity);
    if (!is_purchase())
      tx_.Post(stored::FLOW_KIND_TRANSFER_RETURN, Source(line), {{kFree, quantity}});
  }
}

void TransferEdit::EndIfAllLanded() {
  const auto& lines = transfer_.lines();
  if (transfer_.state() == v1::Transfer::STATE_IN_TRANSIT && std::ranges::none_of(lines, InTransit))
    transfer_.set_state(v1::Transfer::STATE_RECEIVED);
}

void TransferEdit::LandShares(TransferStep::Step step, const Shares& shares) {
  for (int index = 0; index < transfer_.lines_size(); ++index) {
    if (shares.taken[index] > 0)
      LandLine(step, *transfer_.mutable_lines(index), shares.taken[index]);
  }
  if (step != TransferStep::STEP_RETURN_TO_SOURCE) return EndIfAllLanded();
  record_.set_source_time(Micros(tx_.now()));
  transfer_.set_state(v1::Transfer::STATE_FAILED);
}

v1::Refusal* TransferEdit::Land(TransferStep::Step step, const Needs& needs) {
  const Shares shares = ShareOut(needs, Parts(InTransit));
  if (shares.unmet != nullptr) return RefuseExcess(shares, "in transit");
  LandShares(step, shares);
  return nullptr;
}

v1::Refusal* TransferEdit::ReceiveUnexpected(v1::TransferLine& line, int64_t quantity) {
  if (auto* refusal = AddLevel(tx_, line.sku(), transfer_.to_warehouse(), line.lot()))
    return refusal;
  line.set_received(line.received() + quantity);
  tx_.Post(stored::FLOW_KIND_TRANSFER_RECEIVE, Destination(line), {{kFree, quantity}});
  return nullptr;
}

v1::Refusal* TransferEdit::ReceiveWithExcess(const Needs& needs) {
  const Shares expected = ShareOut(needs, Parts(InTransit));
  LandShares(TransferStep::STEP_RECEIVE, expected);
  if (expected.rest.empty()) return nullptr;
  const Shares late =
      ShareOut(expected.rest, Parts([](const v1::TransferLine& it) { return it.lost(); }));
  for (int index = 0; index < transfer_.lines_size(); ++index) {
    if (late.taken[index] == 0) continue;
    v1::TransferLine& line = *transfer_.mutable_lines(index);
    line.set_lost(line.lost() - late.taken[index]);
    if (v1::Refusal* refusal = ReceiveUnexpected(line, late.taken[index])) return refusal;
  }
  return ReceiveExcess(late.rest);
}

v1::Refusal* TransferEdit::ReceiveExcess(const Needs& needs) {
  ViewMap<ViewMap<v1::TransferLine*>> lines;
  for (v1::TransferLine& line : *transfer_.mutable_lines()) lines[line.sku()][line.lot()] = &line;
  for (const Need& need : needs) tx_.Want(SkuKey(need.sku));
  for (const Need& need : needs) tx_.Want(LotKey(need.sku, need.lot));
  for (Need need : needs) {
    const auto* sku = tx_.Get<stored::Sku>(SkuKey(need.sku));
    if (sku == nullptr) return RefuseUnknownSku(tx_, need.sku);
    auto& lots = lines[need.sku];
    if (need.lot.empty() && (lots.size() > 1 || (lots.empty() && !sku->lotted().empty()))) {
      return Refuse(tx_, v1::REASON_INVALID_REQUEST, "the excess of {} must name its lot",
                    need.sku);
    }
    if (need.lot.empty() && !lots.empty()) need.lot = lots.begin()->first;
    if (!need.lot.empty() && !Exists(GetLot(tx_, need.sku, need.lot)))
      return Refuse(tx_, v1::REASON_UNKNOWN_LOT, "{} has no lot {}", need.sku, need.lot);
    v1::TransferLine*& line = lots[need.lot];
    if (line == nullptr)
      line = &AddTransferLine(*transfer_.mutable_lines(), {need.sku, {}, need.lot});
    line->set_quantity(line->quantity() + need.quantity);
    line->set_excess(line->excess() + need.quantity);
    // A count since then has already missed them.
    if (record_.source_time() == 0 || tx_.Fact(Source(*line), kCountTime) < record_.source_time())
      tx_.Post(stored::FLOW_KIND_TRANSFER_SHIP, Source(*line), {{kFree, -need.quantity}});
    if (v1::Refusal* refusal = ReceiveUnexpected(*line, need.quantity)) return refusal;
  }
  return RefuseTooManyLines(transfer_.lines_size());
}

}  // namespace inventoryd
