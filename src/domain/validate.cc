#include "domain/validate.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <algorithm>
#include <format>

#include "domain/needs.h"
#include "domain/tx/keys.h"

namespace inventoryd {
namespace {

using google::protobuf::Duration;
using google::protobuf::Timestamp;

constexpr int64_t kSecondsPerDay = 86'400;
constexpr int64_t kEndOfYear9999 = 253'402'300'799;

// Unicode's White_Space, less the control characters; and the byte-order mark.
constexpr std::array<std::string_view, 20> kSpaces = {
    " ",      "\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003",
    "\u2004", "\u2005", "\u2006", "\u2007", "\u2008", "\u2009", "\u200A",
    "\u2028", "\u2029", "\u202F", "\u205F", "\u3000", "\uFEFF"};

// Protobuf has checked that the text is UTF-8.
bool HasControl(std::string_view text) {
  unsigned char previous = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x20 || byte == 0x7F || (previous == 0xC2 && byte <= 0x9F)) return true;
    previous = byte;
  }
  return false;
}

bool IsVisibleAscii(char letter) { return letter > ' ' && letter < 0x7F; }

// The library would also take a path, and "localtime", which differs from machine to machine.
bool IsTimeZone(const std::string& name) {
  const auto is_usual = [](char it) {
    return absl::ascii_isalnum(it) || it == '/' || it == '_' || it == '-' || it == '+';
  };
  absl::TimeZone zone;
  return absl::ascii_isupper(name.front()) && std::ranges::all_of(name, is_usual) &&
         absl::LoadTimeZone(name, &zone);
}

// Keeps the first fault, so that a request's checks read as a list.
class Checks {
 public:
  template <class... Args>
  Checks& That(bool holds, std::format_string<Args...> format, Args&&... args) {
    if (!holds && fault_.empty()) {
      if (line_ >= 0) fault_ = std::format("lines[{}].", line_);
      fault_ += std::format(format, std::forward<Args>(args)...);
    }
    return *this;
  }
  Checks& Id(std::string_view field, std::string_view text) {
    const char* fault = IdFault(text);
    return fault == nullptr ? *this : That(false, "{} {}", field, fault);
  }
  Checks& OptionalId(std::string_view field, std::string_view text) {
    return text.empty() ? *this : Id(field, text);
  }
  Checks& Ids(std::string_view field, const Repeated<std::string>& ids, int least, int most) {
    That(ids.size() >= least && ids.size() <= most, "{} has {} items; it may have {} to {}", field,
         ids.size(), least, most);
    for (int index = 0; index < ids.size() && fault_.empty(); ++index) {
      const char* fault = IdFault(ids[index]);
      if (fault != nullptr) That(false, "{}[{}] {}", field, index, fault);
    }
    return *this;
  }
  Checks& Range(std::string_view field, int64_t value, int64_t least, int64_t most = kMaxQuantity) {
    return That(value >= least && value <= most, "{} is {}; it must be {} to {}", field, value,
                least, most);
  }
  Checks& Note(std::string_view text) {
    That(std::ssize(text) <= kMaxNoteBytes, "note is longer than {} bytes", kMaxNoteBytes);
    return That(text.find('\0') == std::string_view::npos, "note has a NUL character");
  }
  Checks& Span(std::string_view field, const Duration& span, int64_t least, int64_t most_days) {
    const std::pair length(span.seconds(), span.nanos());
    return That(span.nanos() >= 0 && span.nanos() < 1'000'000'000 && span.seconds() >= least &&
                    length <= std::pair(most_days * kSecondsPerDay, 0),
                "{} must be from {} s to {} days", field, least, most_days);
  }
  template <class Request>
  Checks& Ttl(const Request& request, int most_days) {
    return request.has_ttl() ? Span("ttl", request.ttl(), 1, most_days) : *this;
  }
  Checks& Stamp(std::string_view field, const Timestamp& time) {
    return That(time.seconds() >= 0 && time.seconds() <= kEndOfYear9999 && time.nanos() >= 0 &&
                    time.nanos() < 1'000'000'000,
                "{} must lie in the years 1970 to 9999", field);
  }
  Checks& Page(int32_t size) { return That(size >= 0, "page_size is negative"); }
  Checks& Mask(const google::protobuf::FieldMask& mask, const Message& settings) {
    const google::protobuf::Descriptor& type = *settings.GetDescriptor();
    That(mask.paths_size() <= type.field_count(),
         "update_mask has more paths than there are fields");
    for (int index = 0; index < mask.paths_size() && fault_.empty(); ++index) {
      const std::string& path = mask.paths(index);
      That(type.FindFieldByName(path) != nullptr, "update_mask names {}, which is no field of {}",
           IdFault(path) == nullptr ? path : "something", std::string(type.name()));
    }
    return *this;
  }

  // Checks what all kinds of line share, then calls `more` on each.
  template <class Line, class More>
  Checks& EachLine(const Repeated<Line>& lines, bool required, More more) {
    That(!required || !lines.empty(), "lines is empty");
    That(lines.size() <= kMaxLines, "there are {} lines; the limit is {}", lines.size(), kMaxLines);
    for (line_ = 0; line_ < lines.size() && fault_.empty(); ++line_) {
      const Line& line = lines[line_];
      Id("sku", line.sku()).OptionalId("warehouse", line.warehouse()).OptionalId("lot", line.lot());
      if constexpr (requires { line.lot_expiry(); }) LotExpiry(line.lot(), line.lot_expiry());
      more(line);
    }
    line_ = -1;
    return *this;
  }
  template <class Line>
  Checks& Lines(const Repeated<Line>& lines, bool required) {
    int64_t sum = 0;
    EachLine(lines, required, [&](const Line& line) {
      Range("quantity", line.quantity(), 1);
      if constexpr (std::is_same_v<Line, v1::Line>) Extras(line);
      if (fault_.empty()) sum += line.quantity();
    });
    return fault_.empty() && sum > kMaxQuantity ? Sums(MergeLines(lines)) : *this;
  }
  // These come before Lines.
  Checks& AllowMinimums() {
    allows_minimums_ = true;
    return *this;
  }
  Checks& AllowDatesIf(bool allowed) {
    allows_dates_ = allowed;
    return *this;
  }
  Checks& Sums(const Needs& needs) {
    for (const Need& need : needs) {
      That(std::abs(need.quantity) <= kMaxQuantity, "the lines of {} add up to {}; the limit is {}",
           need.sku, need.quantity, kMaxQuantity);
    }
    return *this;
  }
  // A step of a reservation.
  template <class Request>
  Checks& Step(const Request& request) {
    Id("reservation_id", request.reservation_id()).OptionalId("request_id", request.request_id());
    That(request.lines().empty() || !request.request_id().empty(),
         "request_id is required with lines");
    return Lines(request.lines(), false);
  }

  void LotExpiry(std::string_view lot, const std::string& date) {
    if (!date.empty()) Date("lot_expiry", date).That(!lot.empty(), "lot_expiry needs a lot");
  }
  Checks& Date(std::string_view field, const std::string& date) {
    absl::CivilDay day;
    return That(date.size() == 10 && absl::ParseCivilTime(date, &day) && day.year() >= 1000 &&
                    absl::FormatCivilTime(day) == date,
                "{} is not a date of the form YYYY-MM-DD", field);
  }

  bool passed() const { return fault_.empty(); }
  std::string Fault() { return std::move(fault_); }

 private:
  void Extras(const v1::Line& line) {
    if (line.has_min_quantity()) {
      That(allows_minimums_, "min_quantity goes only with Freeze and Amend");
      Range("min_quantity", line.min_quantity(), 0, line.quantity());
    }
    That(allows_dates_ || line.lot_expiry().empty(),
         "lot_expiry goes only with a purchase order and its RECEIVE");
  }

  bool allows_minimums_ = false;
  bool allows_dates_ = false;
  std::string fault_;
  int line_ = -1;
};

}  // namespace

const char* IdFault(std::string_view text) {
  if (text.empty()) return "is empty";
  if (std::ssize(text) > kMaxIdBytes) return "is longer than 128 bytes";
  if (HasControl(text)) return "has a control character";
  if (IsVisibleAscii(text.front()) && IsVisibleAscii(text.back())) return nullptr;
  for (const std::string_view space : kSpaces) {
    if (text.starts_with(space)) return "has white space at its start";
    if (text.ends_with(space)) return "has white space at its end";
  }
  return nullptr;
}

std::string Validate(const v1::FreezeRequest& request) {
  Checks checks;
  checks.Id("reservation_id", request.reservation_id())
      .AllowMinimums()
      .Lines(request.lines(), true);
  checks.Ttl(request, request.allow_incoming() ? kMaxPreOrderTtlDays : kMaxTtlDays);
  checks.OptionalId("buyer_id", request.buyer_id()).OptionalId("order_id", request.order_id());
  return checks.Ids("warehouses", request.warehouses(), 0, kMaxWarehouses).Fault();
}

std::string Validate(const v1::ImportOrderRequest& request) {
  const std::string fault = Validate(request.order());
  if (!fault.empty()) return "order." + fault;
  const bool is_partial = std::ranges::any_of(request.order().lines(), &v1::Line::has_min_quantity);
  return Checks().That(!is_partial, "an imported order has no min_quantity").Fault();
}

std::string Validate(const v1::ConfirmRequest& request) { return Checks().Step(request).Fault(); }
std::string Validate(const v1::ReleaseRequest& request) { return Checks().Step(request).Fault(); }
std::string Validate(const v1::ShipRequest& request) { return Checks().Step(request).Fault(); }

std::string Validate(const v1::AmendRequest& request) {
  Checks checks;
  checks.Id("request_id", request.request_id())
      .AllowMinimums()
      .Step(request)
      .Ttl(request, kMaxPreOrderTtlDays);
  checks.That(request.expected_version() >= 0, "expected_version is negative");
  checks.That(request.lines().empty() || request.expected_version() > 0,
              "expected_version is required with lines");
  return checks.That(!request.lines().empty() || request.has_ttl(), "lines or ttl is required")
      .Fault();
}

std::string Validate(const v1::CancelRequest& request) {
  Checks checks;
  checks.Step(request).Note(request.note());
  checks.That(!request.request_id().empty() || (request.note().empty() && !request.missing()),
              "request_id is required with note or missing");
  return checks.Fault();
}

std::string Validate(const v1::ReallocateRequest& request) {
  Checks checks;
  checks.Id("request_id", request.request_id()).Step(request);
  checks.OptionalId("to_warehouse", request.to_warehouse()).OptionalId("to_lot", request.to_lot());
  return checks.Fault();
}

std::string Validate(const v1::ReturnRequest& request) {
  Checks checks;
  checks.Id("reservation_id", request.reservation_id()).Id("request_id", request.request_id());
  checks.Lines(request.lines(), true).OptionalId("to_warehouse", request.to_warehouse());
  const bool known = request.disposition() != v1::ReturnRequest::DISPOSITION_UNSPECIFIED &&
                     v1::ReturnRequest::Disposition_IsValid(request.disposition());
  return checks.That(known, "disposition must be RESTOCK, WRITE_OFF or SET_ASIDE")
      .Note(request.note())
      .Fault();
}

std::string Validate(const v1::BatchRequest& request) {
  int64_t lines = 0;
  for (const v1::Operation& it : request.operations()) {
    lines += it.freeze().lines_size() + it.confirm().lines_size() + it.release().lines_size() +
             it.ship().lines_size() + it.cancel().lines_size();
  }
  Checks checks;
  checks.That(request.operations_size() <= kMaxBatchOperations,
              "there are {} operations; the limit is {}", request.operations_size(),
              kMaxBatchOperations);
  checks.That(lines <= kMaxBatchLines, "the operations have {} lines; the limit is {}", lines,
              kMaxBatchLines);
  return checks.Fault();
}

std::string Validate(const v1::GetReservationRequest& request) {
  return Checks().Id("reservation_id", request.reservation_id()).Fault();
}

std::string Validate(const v1::GetStockRequest& request) {
  Checks checks;
  checks.Ids("skus", request.skus(), 0, kMaxLines);
  checks.Ids("warehouses", request.warehouses(), 0, kMaxWarehouses);
  return checks.Span("max_staleness", request.max_staleness(), 0, 1).Fault();
}

std::string Validate(const v1::ReceiveRequest& request) {
  return Checks().Id("request_id", request.request_id()).Lines(request.lines(), true).Fault();
}

std::string Validate(const v1::AdjustRequest& request) {
  Checks checks;
  Needs available;
  Needs set_aside;
  checks.Id("request_id", request.request_id()).Note(request.note());
  checks.EachLine(request.lines(), true, [&](const v1::AdjustLine& line) {
    checks.That(line.delta() != 0, "delta is 0").Range("delta", line.delta(), -kMaxQuantity);
    (line.set_aside() ? set_aside : available)
        .push_back({line.sku(), line.warehouse(), line.lot(), line.delta()});
  });
  if (!checks.passed()) return checks.Fault();
  Merge(available);
  Merge(set_aside);
  return checks.Sums(available).Sums(set_aside).Fault();
}

std::string Validate(const v1::SetAsideRequest& request) {
  Checks checks;
  checks.Id("request_id", request.request_id()).Note(request.note());
  return checks.Lines(request.lines(), true).Fault();
}

std::string Validate(const v1::CountRequest& request) {
  Checks checks;
  TextSet levels;
  checks.Id("request_id", request.request_id())
      .Note(request.note())
      .Stamp("as_of", request.as_of());
  checks.EachLine(request.lines(), true, [&](const v1::CountLine& line) {
    checks.That(line.figure_case() != v1::CountLine::FIGURE_NOT_SET,
                "unsold, on_hand or available is required");
    checks.That(line.has_on_hand() || (!line.has_set_aside() && line.committed() == 0),
                "set_aside and committed go only with on_hand");
    checks.Range("available", line.available(), 0).Range("committed", line.committed(), 0);
    checks.Range("unsold", line.unsold(), 0).Range("on_hand", line.on_hand(), 0);
    checks.Range("set_aside", line.set_aside(), 0, line.on_hand());
    checks.That(line.has_expected() || request.has_as_of() || request.unconditional(),
                "expected is required, unless the request has as_of or unconditional");
    checks.That(levels.insert(LevelKey(line.sku(), line.warehouse(), line.lot())).second,
                "sku {} is counted twice on the same level", line.sku());
  });
  return checks.Fault();
}

std::string Validate(const v1::UndoCountRequest& request) {
  return Checks().Id("request_id", request.request_id()).Fault();
}

std::string Validate(const v1::CreateTransferRequest& request) {
  Checks checks;
  checks.Id("transfer_id", request.transfer_id())
      .OptionalId("from_warehouse", request.from_warehouse());
  const bool is_purchase = request.from_warehouse().empty();
  checks.Id("to_warehouse", request.to_warehouse()).Stamp("due_time", request.due_time());
  checks.That(request.from_warehouse() != request.to_warehouse(),
              "to_warehouse is the same as from_warehouse");
  checks.AllowDatesIf(is_purchase).Lines(request.lines(), true);
  const std::string& own = is_purchase ? request.to_warehouse() : request.from_warehouse();
  checks.EachLine(request.lines(), true, [&](const v1::Line& line) {
    checks.That(line.warehouse().empty() || line.warehouse() == own, "warehouse is not {}",
                is_purchase ? "to_warehouse, and from_warehouse is empty" : "from_warehouse");
  });
  return checks.Fault();
}

std::string Validate(const v1::AdvanceTransferRequest& request) {
  using Advance = v1::AdvanceTransferRequest;
  Checks checks;
  checks.Id("transfer_id", request.transfer_id()).Id("request_id", request.request_id());
  checks.That(request.step() != Advance::STEP_UNSPECIFIED && Advance::Step_IsValid(request.step()),
              "step is missing or unknown");
  const bool receives = request.step() == Advance::STEP_RECEIVE;
  checks.That(request.lines().empty() || receives || request.step() == Advance::STEP_SHIP ||
                  request.step() == Advance::STEP_WRITE_OFF,
              "lines go only with SHIP, RECEIVE and WRITE_OFF");
  checks.That(!request.allow_excess() || (receives && !request.lines().empty()),
              "allow_excess goes only with RECEIVE and lines");
  return checks.AllowDatesIf(receives).Lines(request.lines(), false).Fault();
}

std::string Validate(const v1::GetTransferRequest& request) {
  return Checks().Id("transfer_id", request.transfer_id()).Fault();
}

std::string Validate(const v1::UpdateWarehouseRequest& request) {
  const v1::Warehouse& warehouse = request.warehouse();
  Checks checks;
  checks.Id("request_id", request.request_id()).Id("warehouse.warehouse", warehouse.warehouse());
  checks.That(v1::Warehouse::Kind_IsValid(warehouse.kind()), "warehouse.kind is unknown");
  checks.Range("warehouse.buffer", warehouse.buffer(), 0);
  checks.Span("warehouse.max_feed_age", warehouse.max_feed_age(), 0, 3'650);
  checks.OptionalId("warehouse.time_zone", warehouse.time_zone());
  checks.That(
      !checks.passed() || warehouse.time_zone().empty() || IsTimeZone(warehouse.time_zone()),
      "warehouse.time_zone is {}, which is no zone like Asia/Shanghai", warehouse.time_zone());
  return checks.Mask(request.update_mask(), warehouse).Fault();
}

std::string Validate(const v1::UpdateSkuPolicyRequest& request) {
  const v1::SkuPolicy& policy = request.policy();
  Checks checks;
  checks.Id("request_id", request.request_id()).Id("policy.sku", policy.sku());
  checks.Range("policy.safety_stock", policy.safety_stock(), 0);
  checks.Range("policy.low_stock_threshold", policy.low_stock_threshold(), 0);
  checks.Range("policy.buyer_limit", policy.buyer_limit(), 0);
  checks.Range("policy.min_shelf_days", policy.min_shelf_days(), 0, 3'650);
  checks.OptionalId("policy.campaign", policy.campaign());
  return checks.Mask(request.update_mask(), policy).Fault();
}

std::string Validate(const v1::GetSkuPolicyRequest& request) {
  return Checks().Id("sku", request.sku()).Fault();
}

std::string Validate(const v1::UpdateKitRequest& request) {
  Checks checks;
  checks.Id("request_id", request.request_id()).Id("sku", request.sku());
  const int count = request.components_size();
  checks.That(count >= 1 && count <= kMaxComponents, "components has {} items; it may have 1 to {}",
              count, kMaxComponents);
  Needs parts;
  for (int index = 0; index < count && checks.passed(); ++index) {
    const v1::Component& part = request.components(index);
    checks.Id(std::format("components[{}].sku", index), part.sku());
    checks.Range(std::format("components[{}].quantity", index), part.quantity(), 1);
    checks.That(part.sku() != request.sku(), "{} cannot be a part of itself", request.sku());
    parts.push_back({.sku = part.sku(), .quantity = part.quantity()});
  }
  if (!checks.passed()) return checks.Fault();
  Merge(parts);
  return checks.Sums(parts).Fault();
}

std::string Validate(const v1::BlockLotRequest& request) {
  Checks checks;
  checks.Id("request_id", request.request_id()).Id("sku", request.sku()).Id("lot", request.lot());
  return checks.Note(request.note()).Fault();
}

std::string Validate(const v1::UpdateLotRequest& request) {
  Checks checks;
  checks.Id("request_id", request.request_id()).Id("sku", request.sku()).Id("lot", request.lot());
  checks.LotExpiry(request.lot(), request.lot_expiry());
  return checks.Fault();
}

std::string Validate(const v1::DeleteSkuRequest& request) {
  return Checks().Id("request_id", request.request_id()).Id("sku", request.sku()).Fault();
}

std::string Validate(const v1::DeleteWarehouseRequest& request) {
  return Checks()
      .Id("request_id", request.request_id())
      .Id("warehouse", request.warehouse())
      .Fault();
}

std::string Validate(const v1::ListFlowsRequest& request) {
  Checks checks;
  checks.OptionalId("sku", request.sku()).OptionalId("reference", request.reference());
  checks.OptionalId("warehouse", request.warehouse()).Page(request.page_size());
  checks.Stamp("start_time", request.start_time()).Stamp("end_time", request.end_time());
  return checks.Fault();
}

std::string Validate(const v1::ListSalesRequest& request) {
  Checks checks;
  checks.That(request.has_start_time() && request.has_end_time(),
              "start_time and end_time are required");
  checks.Stamp("start_time", request.start_time()).Stamp("end_time", request.end_time());
  checks.That(checks.Fault().empty() && ToTime(request.start_time()) <= ToTime(request.end_time()),
              "end_time lies before start_time");
  return checks.OptionalId("sku", request.sku())
      .OptionalId("warehouse", request.warehouse())
      .Fault();
}

std::string Validate(const v1::WatchFlowsRequest& request) {
  return Checks()
      .That(request.cursor().empty() || !request.from_now(), "give cursor or from_now, not both")
      .Fault();
}

std::string Validate(const v1::ListWarehousesRequest& request) {
  return Checks().Page(request.page_size()).Fault();
}

std::string Validate(const v1::ListStockRequest& request) {
  const std::string& prefix = request.sku_prefix();
  Checks checks;
  checks.That(std::ssize(prefix) <= kMaxIdBytes && !HasControl(prefix),
              "sku_prefix is longer than 128 bytes or has a control character");
  if (!request.expires_before().empty()) checks.Date("expires_before", request.expires_before());
  checks.That(!request.brief() || request.expires_before().empty(),
              "brief does not go with expires_before");
  checks.That(!request.brief() || !request.totals_only() || request.warehouse().empty(),
              "brief with totals_only does not go with warehouse");
  checks.That(!request.has_as_of() || (request.brief() && !request.totals_only()),
              "as_of needs brief, and does not go with totals_only");
  checks.Stamp("as_of", request.as_of());
  return checks.OptionalId("warehouse", request.warehouse()).Page(request.page_size()).Fault();
}

std::string Validate(const v1::ListReservationsRequest& request) {
  Checks checks;
  checks.OptionalId("order_id", request.order_id()).OptionalId("sku", request.sku());
  checks.OptionalId("lot", request.lot()).Page(request.page_size());
  checks.That(request.lot().empty() || !request.sku().empty(), "lot needs a sku");
  checks.That(!(request.waiting() || request.left_short()) || !request.sku().empty(),
              "waiting and left_short need a sku");
  return checks.That(v1::Reservation::State_IsValid(request.state()), "state is unknown").Fault();
}

std::string Validate(const v1::ListTransfersRequest& request) {
  Checks checks;
  checks.OptionalId("warehouse", request.warehouse()).Page(request.page_size());
  return checks.That(v1::Transfer::State_IsValid(request.state()), "state is unknown").Fault();
}

std::string Validate(const v1::ArchiveRequest& request) {
  return Checks()
      .That(request.has_before(), "before is required")
      .Stamp("before", request.before())
      .Fault();
}

std::string Validate(const v1::AcceptLossRequest& /*request*/) { return {}; }

std::string Validate(const v1::GetStatusRequest& /*request*/) { return {}; }

std::string Validate(const v1::ReconcileRequest& request) {
  return Checks().Ids("skus", request.skus(), 0, kMaxLines).Fault();
}

std::string Validate(const v1::SetUnitsRequest& request) {
  return Checks().Range("units", request.units(), 1, kMaxUnits).Fault();
}

std::string Validate(const v1::GetBucketsRequest& request) {
  return Checks().Id("sku", request.sku()).Fault();
}

}  // namespace inventoryd
