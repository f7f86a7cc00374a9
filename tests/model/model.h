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

  int64_t Figure(bool on_hand) const { return free + frozen + (on_hand ? unshipped : 0); }
};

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

  bool operator==(const Share&) const = default;
};

struct Order {
  api::FreezeRequest terms;  // no lines for an id that was released before any Freeze
  bool amended = false;
  std::map<Place, Share> shares;
  std::map<Place, Share> shares_seen;  // as in `seen`
  api::Reservation seen;               // the daemon's last answer

  Amounts Of(int64_t Share::*field) const;  // leaves out zeros
  api::Reservation::State State() const;
  std::vector<Place> Sequence() const;  // of the allocations
};

struct Consignment {
  api::CreateTransferRequest terms;
  api::Transfer::State state = api::Transfer::STATE_PENDING;
  // These are keyed by SKU and lot alone.
  Amounts quantity;
  Amounts received;
  Amounts lost;
  Amounts returned;

  Amounts InTransit() const;
};

// The levels as they were at the time that the next count with `as_of` names.
struct Snapshot {
  std::map<Place, Level> levels;
  std::set<Place> counted_since;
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
// Requests must be well formed. A campaign never changes, and feed ages are not modelled.
class Model {
 public:
  explicit Model(std::string today) : today_(std::move(today)) {}

  const World& world() const { return world_; }

  void Check(const api::FreezeRequest& request, const Reply<api::FreezeResponse>& reply);
  void Check(const api::ConfirmRequest& request, const Reply<api::ConfirmResponse>& reply);
  void Check(const api::ReleaseRequest& request, const Reply<api::ReleaseResponse>& reply);
  void Check(const api::AmendRequest& request, const Reply<api::AmendResponse>& reply);
  void Check(const api::ShipRequest& request, const Reply<api::ShipResponse>& reply);
  void Check(const api::ReturnRequest& request, const Reply<api::ReturnResponse>& reply);
  // Operations on different reservations must not share a SKU.
  void Check(const api::BatchRequest& request, const Reply<api::BatchResponse>& reply);
  void Check(const api::ReceiveRequest& request, const Reply<api::ReceiveResponse>& reply);
  void Check(const api::AdjustRequest& request, const Reply<api::AdjustResponse>& reply);
  void Check(const api::CountRequest& request, const Reply<api::CountResponse>& reply);
  void Check(const api::UpdateWarehouseRequest& request,
             const Reply<api::UpdateWarehouseResponse>& reply);
  void Check(const api::UpdateSkuPolicyRequest& request,
             const Reply<api::UpdateSkuPolicyResponse>& reply);
  void Check(const api::BlockLotRequest& request, const Reply<api::BlockLotResponse>& reply);
  void Check(const api::CreateTransferRequest& request,
             const Reply<api::CreateTransferResponse>& reply);
  void Check(const api::AdvanceTransferRequest& request,
             const Reply<api::AdvanceTransferResponse>& reply);

  void Compare(const api::Stock& stock) const;
  void Compare(const api::Reservation& reservation);
  void Compare(const api::Transfer& transfer) const;

  void Expire(const std::string& reservation_id);
  void TakeSnapshot() { snapshot_ = {world_.levels, {}}; }

 private:
  // Judges a request whose id has been used, and says whether it was one.
  bool Repeats(const google::protobuf::Message& request, const Outcome& outcome,
               bool replayed) const;
  void Remember(const google::protobuf::Message& request);

  Lot LotOf(const Place& place) const;
  bool Expired(const Place& place) const;
  int64_t Available(const Place& place) const;
  void MustExist(const Place& place, Ruling& ruling) const;
  bool ExpiryDiffers(const Place& place, const std::string& expiry) const;
  Level& Create(const Place& place, const std::string& expiry = "");

  std::vector<std::string> Ranked(const api::FreezeRequest& terms) const;
  std::vector<Place> TakingOrder(const std::vector<std::string>& ranked) const;
  Supply OnSale(const api::FreezeRequest& terms) const;
  void RuleOnShortage(bool certain, bool possible, const Amounts& lines, Ruling& ruling) const;
  void RuleOnBuyer(const std::string& buyer, const Amounts& more, const Amounts& less,
                   Ruling& ruling) const;
  // Rules on lines that draw on `source`, and returns the part of it that is not blocked.
  Supply RuleOnUnblocked(const Amounts& lines, const Amounts& source, Ruling& ruling) const;

  Order* FindOrder(const std::string& id, const Outcome& outcome);
  void Hold(Order& order, const Amounts& amounts, int sign = 1);
  void Sell(Order& order, const Amounts& amounts);
  void Retake(Order& order, const Reply<api::ConfirmResponse>& reply);

  api::CountResult CountLine(const api::CountRequest& request, const api::CountLine& line) const;
  Ruling RuleOnCountLine(const api::CountRequest& request, const api::CountLine& line) const;

  void Approve(Consignment& transfer, const Reply<api::AdvanceTransferResponse>& reply);
  void Dispatch(Consignment& transfer, const Outcome& outcome);
  void Unload(Consignment& transfer, const api::AdvanceTransferRequest& request,
              const Reply<api::AdvanceTransferResponse>& reply);

  std::string today_;
  World world_;
  Snapshot snapshot_;
  std::map<std::string, std::string> contents_;  // of the writes that took effect, by scoped id
};

}  // namespace inventoryd::test::model
