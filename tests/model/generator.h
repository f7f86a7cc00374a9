#pragma once

#include <array>
#include <random>
#include <variant>

#include "model/model.h"

namespace inventoryd::test::model {

using Request =
    std::variant<api::FreezeRequest, api::ConfirmRequest, api::ReleaseRequest, api::AmendRequest,
                 api::ShipRequest, api::ReturnRequest, api::BatchRequest, api::ReceiveRequest,
                 api::AdjustRequest, api::CountRequest, api::UpdateWarehouseRequest,
                 api::UpdateSkuPolicyRequest, api::BlockLotRequest, api::CreateTransferRequest,
                 api::AdvanceTransferRequest, api::CancelRequest, api::ReallocateRequest,
                 api::SetAsideRequest, api::UpdateLotRequest>;

// Lots expire either long before this day or long after the real date.
inline constexpr char kToday[] = "2025-01-01";
inline constexpr char kLimitedSku[] = "ticket";
inline constexpr std::array kSkus = {"tea", "jam", "cup",
                                     kLimitedSku};  // the first two come in lots
inline constexpr std::array kWarehouses = {"north", "east", "south", "west"};

// Random well-formed writes over a few SKUs, warehouses and lots. It looks at the world so that
// most make sense, and keeps stock scarce so that many are refused.
class Generator {
 public:
  Generator(uint64_t seed, const World& world) : random_(seed), world_(world) {}

  // These come first: they create the warehouses, and a SKU with a limit per buyer.
  std::vector<Request> Opening();
  Request Next();
  api::CountRequest Count(bool with_expectations);
  api::AmendRequest Shorten(const std::string& reservation_id);  // to a ttl of one second

  int Between(int least, int most) {
    return least + static_cast<int>(random_() % (most - least + 1));
  }
  bool Chance(int percent) { return Between(1, 100) <= percent; }

 private:
  using Lines = google::protobuf::RepeatedPtrField<api::Line>;

  template <typename Range>
  auto Pick(const Range& range) {
    return *std::next(std::begin(range), Between(0, static_cast<int>(std::size(range)) - 1));
  }
  template <typename Line>
  static Line& SetPlace(Line& line, const Place& place) {
    line.set_sku(place.sku);
    line.set_warehouse(place.warehouse);
    line.set_lot(place.lot);
    return line;
  }
  std::string NewId() { return "id" + std::to_string(++ids_); }
  Place AnyPlace();
  Place KnownPlace();
  std::set<Place> SomePlaces(bool known);
  Place SetAsidePlace();  // one with goods set aside, if there is any
  std::string DateOf(const Place& place) const;
  // Mostly one that has some of `field`.
  std::string AnOrderWith(int64_t Share::* field);
  void AddLine(Lines& lines, Place place, int64_t quantity, int percent_named);
  void AddPartOf(Lines& lines, const Amounts& amounts);
  void AddOnePerSku(Lines& lines, const Amounts& amounts, int percent_named);
  template <typename Step>
  Step OrderStep(int64_t Share::* field, int percent_partial);

  Request Fresh();
  Request Repeat();
  api::FreezeRequest Freeze(const std::string& only_sku = "");
  api::ConfirmRequest Confirm();
  api::ReleaseRequest Release();
  api::AmendRequest Amend();
  api::ShipRequest Ship();
  api::CancelRequest Cancel();
  api::ReallocateRequest Reallocate();
  api::ReturnRequest Return();
  api::BatchRequest Batch();
  api::ReceiveRequest Receive();
  api::AdjustRequest Adjust();
  api::SetAsideRequest SetAside();
  api::UpdateWarehouseRequest UpdateWarehouse(const std::string& id, bool closed);
  api::UpdateSkuPolicyRequest UpdatePolicy(const std::string& sku);
  api::BlockLotRequest Block();
  api::UpdateLotRequest UpdateLot();
  api::CreateTransferRequest CreateTransfer();
  api::AdvanceTransferRequest AdvanceTransfer();
  api::AdvanceTransferRequest ReceiveExcess();

  std::mt19937_64 random_;
  const World& world_;
  std::vector<Request> history_;
  int ids_ = 0;
};

}  // namespace inventoryd::test::model
