// One request on its way through the engine, and the table of all kinds of request.
#pragma once

#include <tuple>

#include "domain/rules.h"

namespace inventoryd {

enum class Access {
  kWrite,
  kRead,
  kPeek,  // Its answer comes from unguarded reads, so it must run again on the store's own values.
};

// Who may send it.
enum class Sender { kAnyReader, kOrders, kWarehouse, kDaemon };

// What the engine needs to know of a request, worked out once.
struct Footprint {
  // The id that decides its unit, so that all steps and repeats of one thing meet in one place.
  std::string_view home;
  bool home_is_reservation = false;
  int lines = 1;  // What it costs to queue and to plan.
};

// No trait has a default, so a row that lacks one does not compile.
template <class Given>
struct OperationKind {
  constexpr OperationKind(Outcome (*its_rule)(Tx&, Given&), Access its_access, Sender its_sender,
                          Footprint (*its_footprint)(const std::type_identity_t<Given>&))
      : rule(its_rule), access(its_access), sender(its_sender), footprint(its_footprint) {}

  Outcome (*rule)(Tx&, Given&);
  Access access;
  Sender sender;
  Footprint (*footprint)(const Given&);
};

inline constexpr auto kOnReservation = [](const auto& it) {
  return Footprint{it.reservation_id(), true, it.lines_size()};
};
inline constexpr auto kOnTransfer = [](const auto& it) {
  return Footprint{it.transfer_id(), false, it.lines_size()};
};
inline constexpr auto kOnLines = [](const auto& it) {
  return Footprint{it.request_id(), false, it.lines_size()};
};
inline constexpr auto kOnSettings = [](const auto& it) { return Footprint{it.request_id()}; };
inline constexpr auto kAnywhere = [](const auto&) { return Footprint{}; };

// clang-format off
inline constexpr auto kOperations = std::make_tuple(
    OperationKind(Freeze, Access::kWrite, Sender::kOrders, kOnReservation),
    OperationKind(ImportOrder, Access::kWrite, Sender::kWarehouse,
                  [](const auto& it) { return kOnReservation(it.order()); }),
    OperationKind(Amend, Access::kWrite, Sender::kOrders, kOnReservation),
    OperationKind(Confirm, Access::kWrite, Sender::kOrders, kOnReservation),
    OperationKind(Release, Access::kWrite, Sender::kOrders, kOnReservation),
    OperationKind(Ship, Access::kWrite, Sender::kOrders, kOnReservation),
    OperationKind(Cancel, Access::kWrite, Sender::kOrders, kOnReservation),
    OperationKind(Reallocate, Access::kWrite, Sender::kOrders, kOnReservation),
    OperationKind(Return, Access::kWrite, Sender::kOrders, kOnReservation),
    OperationKind(GetReservation, Access::kRead, Sender::kAnyReader,
                  [](const auto& it) { return Footprint{it.reservation_id(), true}; }),
    OperationKind(Expire, Access::kWrite, Sender::kDaemon,
                  [](const auto& it) { return Footprint{it.reservation_id, true}; }),
    OperationKind(Receive, Access::kWrite, Sender::kWarehouse, kOnLines),
    OperationKind(Adjust, Access::kWrite, Sender::kWarehouse, kOnLines),
    OperationKind(SetAside, Access::kWrite, Sender::kWarehouse, kOnLines),
    OperationKind(Count, Access::kWrite, Sender::kWarehouse,
                  [](const auto& it) { return kOnLines(*it.request); }),
    OperationKind(UndoCount, Access::kWrite, Sender::kWarehouse,
                  [](const auto& it) { return Footprint{it.request->request_id(), false, it.levels}; }),
    OperationKind(GetStock, Access::kPeek, Sender::kAnyReader,
                  [](const auto& it) { return Footprint{{}, false, it.skus_size()}; }),
    OperationKind(CreateTransfer, Access::kWrite, Sender::kWarehouse, kOnTransfer),
    OperationKind(AdvanceTransfer, Access::kWrite, Sender::kWarehouse, kOnTransfer),
    OperationKind(GetTransfer, Access::kRead, Sender::kAnyReader,
                  [](const auto& it) { return Footprint{it.transfer_id()}; }),
    OperationKind(UpdateWarehouse, Access::kWrite, Sender::kWarehouse, kOnSettings),
    OperationKind(UpdateSkuPolicy, Access::kWrite, Sender::kWarehouse, kOnSettings),
    OperationKind(GetSkuPolicy, Access::kRead, Sender::kAnyReader, kAnywhere),
    OperationKind(UpdateKit, Access::kWrite, Sender::kWarehouse, kOnSettings),
    OperationKind(BlockLot, Access::kWrite, Sender::kWarehouse, kOnSettings),
    OperationKind(UpdateLot, Access::kWrite, Sender::kWarehouse, kOnSettings),
    OperationKind(DeleteSku, Access::kWrite, Sender::kWarehouse, kOnSettings),
    OperationKind(DeleteWarehouse, Access::kWrite, Sender::kWarehouse,
                  [](const auto& it) { return kOnSettings(*it.request); }),
    OperationKind(SettleTerms, Access::kWrite, Sender::kDaemon, kAnywhere),
    OperationKind(Peek, Access::kPeek, Sender::kDaemon, kAnywhere),
    OperationKind(Move, Access::kWrite, Sender::kDaemon, kAnywhere));
// clang-format on

// Points to a request of any kind in that table.
class Request {
 public:
  Request() = default;
  template <class Given>
  Request(Given* given)  // NOLINT(google-explicit-constructor): it stands in for the pointer.
      : given_(given),
        run_(Run<Given>),
        access_(KindFor<Given>().access),
        footprint_(KindFor<Given>().footprint(*given)) {}

  // Null if it is of another kind.
  template <class Given>
  Given* As() const {
    return run_ == Run<Given> ? static_cast<Given*>(const_cast<void*>(given_)) : nullptr;
  }
  Outcome RunRule(Tx& tx) const { return run_(tx, given_); }
  Access access() const { return access_; }
  const Footprint& footprint() const { return footprint_; }

 private:
  template <class Given>
  static constexpr const auto& KindFor() {
    return std::get<OperationKind<Given>>(kOperations);
  }
  template <class Given>
  static Outcome Run(Tx& tx, const void* given) {
    return KindFor<Given>().rule(tx, *static_cast<Given*>(const_cast<void*>(given)));
  }

  const void* given_ = nullptr;
  Outcome (*run_)(Tx&, const void*) = nullptr;
  Access access_ = Access::kWrite;
  Footprint footprint_;
};

struct Operation {
  Request request;
  Outcome outcome;

  int Lines() const { return std::max(request.footprint().lines, 1); }
  bool IsRead() const { return request.access() != Access::kWrite; }
  bool Peeks() const { return request.access() == Access::kPeek; }
};

// Runs the rule and the checks that every operation shares. A refusal or a repeat leaves nothing
// staged; anything else awaits Tx::Commit.
void RunOperation(Tx& tx, Operation& operation, Arena* arena, std::string_view actor);

}  // namespace inventoryd
