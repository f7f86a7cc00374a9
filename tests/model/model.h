// The API's rules, written from the comments in its proto files and sharing no code with the
// daemon. Where those leave a choice, the model checks that the daemon's is valid, and adopts it.
#pragma once

#include <stdexcept>

#include "model/filling.h"
#include "support/client.h"

namespace inventoryd::test::model {

struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void Require(bool holds, const std::string& rule);  // throws Mismatch

// The answers that a request may get. The API does not say which of several refusals comes first.
class Ruling {
 public:
  void MustRefuse(bool condition, api::Reason reason);
  void MayRefuse(bool condition, api::Reason reason);
  bool Allows(const Outcome& outcome) const;
  // Whether the request went through. Throws if the outcome is none of those allowed.
  bool Admits(const Outcome& outcome) const;

 private:
  std::set<api::Reason> allowed_;
  bool must_refuse_ = false;
};

struct Level {
  int64_t free = 0;  // available less shortfall
  int64_t frozen = 0;
  int64_t sold = 0;
  int64_t incoming = 0;
  int64_t unshipped = 0;
  int64_t set_aside = 0;
  // All that was ever written off as `missing`, or left as an excess, and what each left free.
  std::vector<std::pair<int64_t, int64_t>> missed;
  int64_t found = 0;   // all that ever left although the level lacked it
  int counted_at = 0;  // the model's moment at which its last count was true

  int64_t Fit() const { return free + frozen + unshipped; }  // on hand, and not set aside
  int64_t Figure(bool on_hand) const { return on_hand ? Fit() + set_aside : free + frozen; }
  void PutBack(int64_t amount);
  // A promise has ended. If its goods are missing, that only cancels the shortfall.
  void GiveBack(int64_t amount, bool missing);
  int64_t CancelShortfall(int64_t most);  // returns by how much
  // If more has left than was fit, it came from the set-aside goods, or else was found.
  void CoverLack();
};

// A lot that expires before this day is short-dated, if its SKU has any `min_shelf_days`.
inline constexpr char kLongDated[] = "2100-01-01";

struct Lot {
  std::string expiry;
  bool blocked = false;
};

// What a reservation has of one level.
struct Share {
  int64_t frozen = 0;
  int64_t sold = 0;
  int64_t released = 0;
  int64_t returned = 0;
  int64_t expired = 0;
  int64_t shipped = 0;
  int64_t unshipped = 0;
  int64_t cancelled = 0;

  int64_t Bought() const { return sold - cancelled - returned; }
  bool operator==(const Share&) const = default;
};

struct Order {
  api::FreezeRequest terms;  // no lines for an id that was released before any Freeze
  bool amended = false;      // or reallocated: it may hold other things than its lines say
  std::map<Place, Share> shares;
  std::map<Place, Share> shares_seen;  // as in `seen`
  api::Reservation seen;               // the daemon's last answer

  Amounts Of(int64_t Share::* field) const;  // leaves out zeros
  Amounts Promised() const;                  // held or unshipped
  api::Reservation::State State() const;
  std::vector<Place> Sequence() const;  // of the allocations
};

Order AsReported(const api::Reservation& reservation);

// Where the daemon raised `field`.
template <typename Response>
Amounts Raised(const Order& order, const Reply<Response>& reply, int64_t Share::* field) {
  return Increases(order.Of(field), AsReported(reply->reservation()).Of(field));
}

template <typename Request>
Amounts LinesOrAll(const Request& request, const Amounts& all) {
  if (!request.lines().empty()) return AddUp(request.lines());
  Amounts lines;
  for (const auto& [level, amount] : all) lines[{level.sku}] += amount;
  return lines;
}

struct Consignment {
  api::CreateTransferRequest terms;
  api::Transfer::State state = api::Transfer::STATE_PENDING;
  int shipped_at = 0;  // the model's moment; 0 before SHIP
  int returned_at = 0;
  // These are keyed by SKU and lot alone.
  Amounts quantity;
  Amounts received;
  Amounts lost;
  Amounts returned;
  Amounts unsent;
  Amounts excess;

  Amounts InTransit() const;
};

// The levels as they were at the time that the next count with `as_of` names.
struct Snapshot {
  std::map<Place, Level> levels;
  int moment = 0;
};

struct World {
  std::map<std::string, api::Warehouse> warehouses;
  std::map<std::string, api::SkuPolicy> skus;
  std::map<Place, Lot> lots;  // keyed by SKU and lot alone
  std::map<Place, Level> levels;
  std::map<std::string, Order> orders;
  std::map<std::string, Consignment> transfers;
};

// Each Check judges the daemon's answer, throws Mismatch if it is wrong, and applies the write.
// Requests must be well formed. A campaign never changes. Feed ages, deletes and look-alike names
// are not modelled; kits, partial fills and what may be pre-ordered are in kits_test.cc.
class Model {
 public:
  explicit Model(std::string today) : today_(std::move(today)) {}

  const World& world() const { return world_; }

  void Check(const api::FreezeRequest& request, const Reply<api::FreezeResponse>& reply);
  void Check(const api::ConfirmRequest& request, const Reply<api::ConfirmResponse>& reply);
  void Check(const api::ReleaseRequest& request, const Reply<api::ReleaseResponse>& reply);
  void Check(const api::AmendRequest& request, const Reply<api::AmendResponse>& reply);
  void Check(const api::ShipRequest& request, const Reply<api::ShipResponse>& reply);
  void Check(const api::CancelRequest& request, const Reply<api::CancelResponse>& reply);
  void Check(const api::ReallocateRequest& request, const Reply<api::ReallocateResponse>& reply);
  void Check(const api::ReturnRequest& request, const Reply<api::ReturnResponse>& reply);
  // Operations on different reservations must not share a SKU.
  void Check(const api::BatchRequest& request, const Reply<api::BatchResponse>& reply);
  void Check(const api::ReceiveRequest& request, const Reply<api::ReceiveResponse>& reply);
  void Check(const api::AdjustRequest& request, const Reply<api::AdjustResponse>& reply);
  void Check(const api::SetAsideRequest& request, const Reply<api::SetAsideResponse>& reply);
  void Check(const api::CountRequest& request, const Reply<api::CountResponse>& reply);
  void Check(const api::UpdateWarehouseRequest& request,
             const Reply<api::UpdateWarehouseResponse>& reply);
  void Check(const api::UpdateSkuPolicyRequest& request,
             const Reply<api::UpdateSkuPolicyResponse>& reply);
  void Check(const api::BlockLotRequest& request, const Reply<api::BlockLotResponse>& reply);
  void Check(const api::UpdateLotRequest& request, const Reply<api::UpdateLotResponse>& reply);
  void Check(const api::CreateTransferRequest& request,
             const Reply<api::CreateTransferResponse>& reply);
  void Check(const api::AdvanceTransferRequest& request,
             const Reply<api::AdvanceTransferResponse>& reply);

  void Compare(const api::Stock& stock) const;
  void Compare(const api::Reservation& reservation);
  void Compare(const api::Transfer& transfer) const;

  void Expire(const std::string& reservation_id);
  void TakeSnapshot() { snapshot_ = {world_.levels, ++moment_}; }

 private:
  // Judges a request whose id has been used, and says whether it was one.
  bool Repeats(const google::protobuf::Message& request, const Outcome& outcome,
               bool replayed) const;
  void Remember(const google::protobuf::Message& request);
  // For a step that may take all that is left. Without a `request_id` it takes effect once. The API
  // does not say whether one that found nothing to do is remembered.
  bool RepeatsStep(const google::protobuf::Message& request, bool has_work, const Outcome& outcome,
                   bool replayed) const;
  void RememberStep(const google::protobuf::Message& request, bool had_work);

  Lot LotOf(const Place& place) const;
  bool Expired(const Place& place) const;
  bool Closed(const std::string& warehouse) const;
  Level LevelAt(const Place& place) const;
  int64_t Available(const Place& place) const;
  void MustExist(const Place& place, Ruling& ruling) const;
  void RuleOnExpiry(const Place& place, const std::string& expiry, Ruling& ruling) const;
  Level& Create(const Place& place, const std::string& expiry = "");

  std::vector<std::string> Ranked(const api::FreezeRequest& terms) const;
  std::vector<Place> TakingOrder(const std::vector<std::string>& ranked) const;
  Supply OnSale(const api::FreezeRequest& terms) const;
  void RuleOnShortage(bool certain, bool possible, const Amounts& lines, Ruling& ruling) const;
  void RuleOnBuyer(const std::string& buyer, const Amounts& more, const Amounts& less,
                   Ruling& ruling) const;
  // Rules on lines that draw on `source`, and returns the part of it that is not blocked. The lots
  // in `named` count as not blocked.
  Supply RuleOnUnblocked(const Amounts& lines, const Amounts& source, Ruling& ruling,
                         const Amounts& named = {}) const;
  // For a shipment that assumes its goods to be there.
  void RuleOnPresence(const Amounts& goods, Ruling& ruling) const;

  Order* FindOrder(const std::string& id, const Outcome& outcome);
  void Hold(Order& order, const Amounts& amounts, int sign = 1);
  void Sell(Order& order, const Amounts& amounts);
  void Retake(Order& order, const Reply<api::ConfirmResponse>& reply);

  int Worth(const Place& place) const;  // the lower is given back first
  std::vector<Place> GivingBackOrder(const Order& order) const;

  Amounts Leaving(const Order& order, const api::ReallocateRequest& request, Ruling& ruling) const;
  // Rules on the answer, and returns the levels that take the place of those leaving.
  std::optional<Amounts> Replacements(const Order& order, const Amounts& leaving,
                                      const api::ReallocateRequest& request,
                                      const Reply<api::ReallocateResponse>& reply,
                                      Ruling& ruling) const;

  Level Counted(const api::CountRequest& request, const api::CountLine& line) const;
  api::CountResult CountLine(const api::CountRequest& request, const api::CountLine& line) const;
  Ruling RuleOnCountLine(const api::CountRequest& request, const api::CountLine& line) const;

  void Approve(Consignment& transfer, const Reply<api::AdvanceTransferResponse>& reply);
  void Dispatch(Consignment& transfer, const api::AdvanceTransferRequest& request,
                const Reply<api::AdvanceTransferResponse>& reply);
  void AcceptExcess(Consignment& transfer, const api::AdvanceTransferRequest& request,
                    const Reply<api::AdvanceTransferResponse>& reply);
  void Unload(Consignment& transfer, const api::AdvanceTransferRequest& request,
              const Reply<api::AdvanceTransferResponse>& reply);

  std::string today_;
  World world_;
  Snapshot snapshot_;
  int moment_ = 0;                               // orders counts, snapshots and departures
  std::map<std::string, std::string> contents_;  // of the writes that took effect, by scoped id
  Ids idle_steps_;                               // the scoped ids of those that found nothing to do
};

}  // namespace inventoryd::test::model
