// Limits, malformed requests, and text that must stay text.
#include "scenarios/shop.h"

namespace inventoryd::test {
namespace {

SCENARIOS(Limits);

api::ReceiveRequest Delivery(Text id, Text sku, Text warehouse, Text lot, int64_t quantity) {
  api::ReceiveRequest request;
  request.set_request_id(id);
  api::ReceiveLine& line = *request.add_lines();
  line.set_sku(sku);
  line.set_warehouse(warehouse);
  line.set_lot(lot);
  line.set_quantity(quantity);
  return request;
}

// Lines of one item each, from "<stem><first>" up to but not including "<stem><end>".
std::string Series(Text stem, int first, int end) {
  std::string lines;
  for (int i = first; i < end; ++i) lines += Numbered(stem, i) + " 1, ";
  return lines;
}

TEST_P(Limits, QuantitiesOutOfRangeChangeNothing) {
  Given("tea 10, cup@far 1");
  GivenHold("held", "tea 2");
  for (const std::string lines :
       {"tea 0", "tea -1", "tea 1000000000001", "tea 1, tea 0", "tea 2, tea -1",
        "tea 9223372036854775807, tea 9223372036854775807, tea 3", "tea -9223372036854775808"}) {
    SCOPED_TRACE(lines);
    EXPECT_EQ(Freeze("r", lines), "INVALID_REQUEST");
    EXPECT_EQ(Receive(lines), "INVALID_REQUEST");
    EXPECT_EQ(Confirm("held", lines), "INVALID_REQUEST");
    EXPECT_EQ(Release("held", lines), "INVALID_REQUEST");
    EXPECT_EQ(Amend("held", lines), "INVALID_REQUEST");
    EXPECT_EQ(Ship("held", lines), "INVALID_REQUEST");
    EXPECT_EQ(Return("held", lines), "INVALID_REQUEST");
    EXPECT_EQ(Transfer("t", "main", "far", lines), "INVALID_REQUEST");
  }
  for (const char* lines : {"tea 0", "tea 1000000000001", "tea -9223372036854775808"}) {
    EXPECT_EQ(Adjust(lines), "INVALID_REQUEST") << lines;
  }
  EXPECT_EQ(Count("tea -1"), "INVALID_REQUEST");
  EXPECT_EQ(Count("tea 1000000000001"), "INVALID_REQUEST");
  EXPECT_EQ(Moves("tea"), "receive 10/0/0, freeze -2/2/0");
}

TEST_P(Limits, LargeQuantitiesStayExactUpToTheGreatestTotal) {
  Given("sand 999999999999");
  AtOnce(37, [&](int) {
    for (int i = 0; i < 27; ++i) EXPECT_EQ(Receive("sand 1000000000000"), "OK");
    return "done";
  });
  EXPECT_EQ(Receive("sand 2"), "INVALID_REQUEST");
  EXPECT_EQ(Adjust("sand 2"), "INVALID_REQUEST");
  EXPECT_EQ(Receive("sand 1"), "OK");
  GivenSale("r1", "sand 1000000000000");
  GivenHold("r2", "sand 1");
  EXPECT_EQ(Stock("sand"), "998999999999999/1/1000000000000");
}

TEST_P(Limits, IdsAreComparedByteForByte) {
  const Names skus = {"abc", "ABC", "0017", "17", "é", "e", "e\u0301", "ß", "ss", "1e1", "10"};
  for (size_t i = 0; i < skus.size(); ++i) {
    Given(Numbered(skus[i] + " ", 10 + static_cast<int64_t>(i)));
    EXPECT_EQ(Freeze(skus[i], skus[i] + " 1"), "OK") << skus[i];
  }
  client().AwaitFlushed();
  for (size_t i = 0; i < skus.size(); ++i) {
    EXPECT_EQ(Stock(skus[i]), Numbered("", 9 + i) + "/1/0");
    EXPECT_EQ(
        stack().Query("SELECT available FROM inventory WHERE sku = " + SqlLiteral(Scoped(skus[i]))),
        (Rows{{Numbered("", 9 + i)}}));
  }
}

TEST_P(Limits, JoinedIdsDoNotCollide) {
  Given("a@b:c#d 1, a:b@c#d 2, a@b#c:d 4, ab@c 8, a@bc 16");
  EXPECT_EQ(Stock("a@b:c"), "1/0/0");
  EXPECT_EQ(Stock("a:b"), "2/0/0");
  EXPECT_EQ(Stock("a"), "21/0/0");
  EXPECT_EQ(Freeze("r", "a 21"), "OK");
  EXPECT_EQ(Confirm("r", "a 1", "request_id: 'x'"), "OK");
}

TEST_P(Limits, SpaceAtTheEndOfASkuIsNamed) {
  const auto refused = Send(Delivery("x", "tea ", "main", "", 1));
  EXPECT_EQ(refused, "INVALID_REQUEST");
  EXPECT_TRUE(Mentions(refused.refusal.message(), "space"));
  EXPECT_TRUE(Mentions(refused.refusal.message(), "sku"));
}

TEST_P(Limits, MalformedIdsAreRefusedInEveryField) {
  const std::string id = Scoped("x");
  for (Text bad : Names{" a", "a ", "a\u00a0", "\u3000a", "a\tb", "a\nb", "a\x7f", "a\u0085b",
                        std::string("a\0b", 3), std::string(129, 'a')}) {
    SCOPED_TRACE(testing::PrintToString(bad));
    EXPECT_EQ(client().Receive(Delivery(bad, id, id, id, 1)), "INVALID_REQUEST");
    EXPECT_EQ(client().Receive(Delivery(id, bad, id, id, 1)), "INVALID_REQUEST");
    EXPECT_EQ(client().Receive(Delivery(id, id, bad, id, 1)), "INVALID_REQUEST");
    EXPECT_EQ(client().Receive(Delivery(id, id, id, bad, 1)), "INVALID_REQUEST");
    const auto good = Parse<api::FreezeRequest>("reservation_id: 'r'" + Lines("tea 1"));
    std::vector freezes(5, good);
    freezes[0].set_reservation_id(bad);
    freezes[1].set_buyer_id(bad);
    freezes[2].set_order_id(bad);
    freezes[3].add_warehouses(bad);
    freezes[4].mutable_lines(0)->set_sku(bad);
    for (const auto& freeze : freezes) EXPECT_EQ(client().Freeze(freeze), "INVALID_REQUEST");
    api::GetStockRequest read;
    read.add_skus(bad);
    EXPECT_EQ(client().GetStock(read), "INVALID_REQUEST");
  }
  EXPECT_EQ(GetStock("x").levels_size(), 0);
}

TEST_P(Limits, RequiredFieldsAreRequired) {
  Given("tea#L 10, cup@far 1");
  GivenSale("r", "tea 2");
  const std::string line = Lines("tea@main#L 1");
  const std::string part = "reservation_id: 'r'" + line;
  EXPECT_EQ(Freeze("", "tea 1"), "INVALID_REQUEST");
  EXPECT_EQ(Freeze("new", ""), "INVALID_REQUEST");
  EXPECT_EQ(Freeze("new", "@main 1"), "INVALID_REQUEST");
  EXPECT_EQ(Release(""), "INVALID_REQUEST");
  EXPECT_EQ(Get(""), "INVALID_REQUEST");
  EXPECT_EQ(Receive(""), "INVALID_REQUEST");
  EXPECT_EQ(Return("r", ""), "INVALID_REQUEST");
  EXPECT_EQ(Return("r", "tea 1", "disposition: DISPOSITION_UNSPECIFIED"), "INVALID_REQUEST");
  EXPECT_EQ(Return("r", "tea 1", "disposition: 9"), "INVALID_REQUEST");
  EXPECT_EQ(Amend("r", "tea 1", "expected_version: 0"), "INVALID_REQUEST");
  EXPECT_EQ(Advance("t", "UNSPECIFIED"), "INVALID_REQUEST");
  EXPECT_EQ(Transfer("t", "main", "far", ""), "INVALID_REQUEST");
  EXPECT_EQ(Count("", "unconditional: true lines { sku: 'cup' warehouse: 'far' }"),
            "INVALID_REQUEST");
  // These lack their request_id.
  EXPECT_EQ(Ask<api::ConfirmRequest>(part), "INVALID_REQUEST");
  EXPECT_EQ(Ask<api::ReleaseRequest>(part), "INVALID_REQUEST");
  EXPECT_EQ(Ask<api::ShipRequest>(part), "INVALID_REQUEST");
  EXPECT_EQ(Ask<api::ReturnRequest>(part + "disposition: 1"), "INVALID_REQUEST");
  EXPECT_EQ(Ask<api::ReceiveRequest>(line), "INVALID_REQUEST");
  EXPECT_EQ(Ask<api::AdvanceTransferRequest>("transfer_id: 't' step: 1"), "INVALID_REQUEST");
  EXPECT_EQ(Ask<api::BlockLotRequest>("sku: 'tea' lot: 'L'"), "INVALID_REQUEST");
  EXPECT_EQ(Held("r"), "CONFIRMED: tea@main#L sold=2");
}

TEST_P(Limits, NoteHasOneKilobyteAtMost) {
  Given("tea 10");
  EXPECT_EQ(Adjust("tea 1", "note: '" + std::string(1025, 'n') + "'"), "INVALID_REQUEST");
  EXPECT_EQ(Adjust("tea 1", "note: '" + std::string(1024, 'n') + "'"), "OK");
  EXPECT_EQ(Flows("sku: 'tea'").back().note().size(), 1024);
}

TEST_P(Limits, TtlIsOneSecondToNinetyDays) {
  Given("tea 10");
  GivenHold("held", "tea 1");
  for (const std::string ttl :
       {"ttl {}", "ttl { nanos: 999999999 }", "ttl { seconds: -5 }", "ttl { seconds: 7776001 }",
        "ttl { seconds: 9223372036854775807 }"}) {
    EXPECT_EQ(Freeze("r", "tea 1", ttl), "INVALID_REQUEST") << ttl;
    EXPECT_EQ(Amend("held", "", ttl), "INVALID_REQUEST") << ttl;
  }
}

TEST_P(Limits, TwoThousandLinesAtMost) {
  EXPECT_EQ(Receive(Series("s", 0, 2001)), "INVALID_REQUEST");
  Given(Series("s", 0, 2000));
  EXPECT_EQ(Freeze("r", Series("s", 0, 2001)), "INVALID_REQUEST");
  EXPECT_EQ(Freeze("r", Series("s", 0, 2000))->reservation().allocations_size(), 2000);
  EXPECT_EQ(Confirm("r"), "OK");

  api::GetStockRequest read;
  for (int i = 0; i < 2000; ++i) read.add_skus(Numbered("s", i));
  EXPECT_EQ(Show(Send(read)->stocks().at(1999).total()), "0/0/1");
  read.add_skus("one-more");
  EXPECT_EQ(Send(read), "INVALID_REQUEST");
}

TEST_P(Limits, LevelsOfASkuAndAllocationsOfAnOrderAreBounded) {
  for (int i = 0; i < 10000; i += 2000) Given(Series("tea#L", i, i + 2000));
  EXPECT_EQ(Receive("tea#one-more 1"), "INVALID_REQUEST");
  EXPECT_EQ(Freeze("r", "tea 5001"), "INVALID_REQUEST");
  EXPECT_EQ(Freeze("r", "tea 5000")->reservation().allocations_size(), 5000);
  EXPECT_EQ(Stock("tea"), "5000/5000/0");
}

TEST_P(Limits, TenThousandWarehousesAtMost) {
  Isolate();
  for (int first = 0; first < 10'000; first += 2000) Given(Series("tea@w", first, first + 2000));
  EXPECT_EQ(Receive("tea@one-more 1"), "INVALID_REQUEST");
  EXPECT_EQ(SetWarehouse("one-more", "priority: 1"), "INVALID_REQUEST");
  EXPECT_EQ(Freeze("r", "tea 500")->reservation().allocations_size(), 500);
}

TEST_P(Limits, AwkwardTextStaysText) {
  const std::string longest(128 - Scoped("").size(), '\'');
  for (Text text : Names{"it's", "\"q\"", "back\\slash\\", "\\'; DELETE FROM inventory; --", "%_",
                         "{tag}", "%s%n{0}", "]] return 1 --", "a b", "NULL", "茶🍵", longest}) {
    SCOPED_TRACE(text);
    ASSERT_EQ(Send(Delivery(text, text, text, text, 5)), "OK");
    auto freeze = Parse<api::FreezeRequest>(Lines("x 2"));
    freeze.set_reservation_id(text);
    freeze.set_order_id(text);
    freeze.set_buyer_id(text);
    freeze.mutable_lines(0)->set_sku(text);
    EXPECT_EQ(Send(freeze), "OK");
    api::BlockLotRequest block;
    block.set_request_id(text);
    block.set_sku(text);
    block.set_lot(text);
    block.set_note(text);
    EXPECT_EQ(Send(block), "OK");
    client().AwaitFlushed();

    const std::string id = Scoped(text);
    EXPECT_EQ(stack().Query("SELECT warehouse, available, frozen FROM inventory WHERE sku = " +
                            SqlLiteral(id)),
              (Rows{{id, "3", "2"}}));
    EXPECT_EQ(stack().Query("SELECT DISTINCT lot, note FROM inventory_log WHERE kind = 'block' "
                            "AND sku = " +
                            SqlLiteral(id)),
              (Rows{{text, text}}));
    api::ListStockRequest stocks;
    stocks.set_sku_prefix(text);
    EXPECT_EQ(Send(stocks)->stocks_size(), 1);
    api::ListReservationsRequest holders;
    holders.set_order_id(text);
    holders.set_sku(text);
    holders.set_lot(text);
    const auto found = Send(holders);
    ASSERT_EQ(found->reservations_size(), 1);
    EXPECT_EQ(found->reservations(0).buyer_id(), text);
  }
}

}  // namespace
}  // namespace inventoryd::test
