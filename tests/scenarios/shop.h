// The fixture of the scenario tests. Lines are in the shorthand; where a call needs a warehouse,
// none means "main". `more` holds further fields of the request, in Protobuf's text format.
#pragma once

#include <atomic>

#include "scenarios/shorthand.h"
#include "support/audit.h"

namespace inventoryd::test {

enum class Path { kRedis, kMysql, kUnits };
void PrintTo(Path path, std::ostream* out);

// Tests share one daemon for each path. Send() gives each test's ids a prefix of their own on the
// way in and takes it off on the way out, so no test sees another's stock.
class Shop : public testing::Test {
 protected:
  void TearDown() override;

  void Share(Path path);
  // Moves this test to a daemon of its own, with no prefix.
  void Start(const StackOptions& options);
  // Spares this test the final audit, for one that damages its stores on purpose.
  void SkipAudit() { audit_ = false; }

  Stack& stack();
  Client& client() { return stack().client(); }  // adds no prefix
  std::string Scoped(Text id) const { return prefix_ + id; }

  template <typename Request>
  [[nodiscard]] auto Send(Request request) {
    AddPrefix(request);
    auto reply = client().Call(request);
    Inspect(reply, reply.response);
    return reply;
  }
  template <typename Request>
  [[nodiscard]] auto Ask(Text fields) {
    return Send(Parse<Request>(fields));
  }
  // Reads a whole list once the tables have caught up. Returns the number of pages.
  template <typename Request, typename Visit>
  int List(Text filters, const Visit& visit) {
    client().AwaitFlushed();
    return ForEachPage(
        Parse<Request>(filters), [this](const Request& request) { return Send(request); }, visit);
  }

  // Each write gets a new request_id where it needs one and `more` names none.
  void Given(Text lines) { Settle(Receive(lines)); }
  void GivenWarehouse(Text name, Text settings) { Settle(SetWarehouse(name, settings)); }
  void GivenPolicy(Text sku, Text settings) { Settle(SetPolicy(sku, settings)); }
  void GivenKit(Text sku, Text components) { Settle(SetKit(sku, components)); }
  void GivenHold(Text id, Text lines, Text more = "") { Freeze(id, lines, more).ThrowIfFailed(); }
  void GivenSale(Text id, Text lines) { GivenHold(id, lines, "confirm: true"); }
  void GivenLapsed(Text id, Text lines, Text more = "");
  Reply<api::FreezeResponse> Freeze(Text id, Text lines, Text more = "");
  Reply<api::ConfirmResponse> Confirm(Text id, Text lines = "", Text more = "");
  Reply<api::ReleaseResponse> Release(Text id, Text lines = "", Text more = "");
  // With lines, it expects the current version unless `more` names one.
  Reply<api::AmendResponse> Amend(Text id, Text lines, Text more = "");
  Reply<api::ShipResponse> Ship(Text id, Text lines = "", Text more = "");
  Reply<api::CancelResponse> Cancel(Text id, Text lines = "", Text more = "");
  Reply<api::ReallocateResponse> Reallocate(Text id, Text lines = "", Text more = "");
  // It restocks unless `more` names a disposition.
  Reply<api::ReturnResponse> Return(Text id, Text lines, Text more = "");
  Reply<api::ReceiveResponse> Receive(Text lines, Text more = "");
  Reply<api::AdjustResponse> Adjust(Text lines, Text more = "");
  Reply<api::CountResponse> Count(Text lines, Text more = "unconditional: true");       // `unsold`
  Reply<api::CountResponse> CountShelf(Text lines, Text more = "unconditional: true");  // `on_hand`
  Reply<api::SetAsideResponse> SetAside(Text lines, Text more = "");
  Reply<api::CreateTransferResponse> Transfer(Text id, Text from, Text to, Text lines,
                                              Text more = "");
  Reply<api::AdvanceTransferResponse> Advance(Text id, Text step, Text lines = "", Text more = "");
  Reply<api::UpdateWarehouseResponse> SetWarehouse(Text name, Text settings, Text more = "");
  Reply<api::UpdateSkuPolicyResponse> SetPolicy(Text sku, Text settings, Text more = "");
  Reply<api::UpdateKitResponse> SetKit(Text sku, Text components, Text more = "");
  Reply<api::BlockLotResponse> Block(Text sku, Text lot, Text more = "");
  Reply<api::GetReservationResponse> Get(Text id);

  api::Stock GetStock(Text sku);
  api::Quantities At(Text place);  // a SKU's total, or the sum of the levels that match
  std::string Stock(Text place) { return Show(At(place)); }
  int64_t Sellable(Text place) { return At(place).sellable(); }
  std::string Held(Text id) { return Show(Get(id)->reservation()); }
  void AwaitExpiry(Text id);

  Names Listed(Text filters);  // the ids of reservations
  std::vector<api::Flow> Flows(Text filters);
  // A SKU's flows that have a delta, as in "receive 10/0/0, freeze -2/2/0".
  std::string Moves(Text sku);

 private:
  template <typename Request>
  auto Write(Text fields, bool needs_request_id = true);
  // A write that spans units leaves them on MySQL for a moment, and the test is not about that
  // path.
  void Settle(const Outcome& outcome);
  void AddPrefix(google::protobuf::Message& request) const;
  // Checks the form of a refusal, and takes the prefix off.
  void Inspect(Outcome& outcome, google::protobuf::Message& response) const;

  std::unique_ptr<Stack> own_;
  Path path_ = Path::kRedis;
  std::string prefix_;
  bool audit_ = true;
  std::atomic<int> requests_ = 0;
};

// Runs on Redis, on the MySQL fallback, and on Redis with eight units.
class ShopOnEachPath : public Shop, public testing::WithParamInterface<Path> {
 protected:
  void SetUp() override { Share(GetParam()); }
  // Start() on this test's path.
  void Isolate(StackOptions options = {});
};

#define ON_EACH_PATH(Suite)                                                                    \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Path::kRedis, Path::kMysql, Path::kUnits), \
                           testing::PrintToStringParamName())

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name being declared.
#define SCENARIOS(Suite)        \
  using Suite = ShopOnEachPath; \
  ON_EACH_PATH(Suite)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace inventoryd::test
