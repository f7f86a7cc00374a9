#include "cli/stock_file/order_file.h"

#include <format>

#include "cli/reading.h"

namespace inventoryd::cli {
namespace {

// As "A paid: pen@north=2; ", or else what is wrong.
std::string Orders(const std::string& text, std::optional<OrderState> state = {}) {
  try {
    const File input = FileWith(text);
    const OrderFile file = ReadOrderFile(*OpenSource(input.get(), {}), {}, state);
    std::string orders = Listed(file.problems);
    if (!orders.empty()) return orders;
    for (const auto& [id, order] : file.orders) {
      orders += id + (order.state == OrderState::kPaid ? " paid:" : " open:");
      for (const auto& [level, quantity] : order.lines)
        orders += std::format(" {}@{}={}", level.sku(), level.warehouse(), quantity);
      orders += "; ";
    }
    return orders;
  } catch (const Failure& failure) {
    return failure.what();
  }
}

TEST(OrderFile, GathersTheRowsOfEachOrderAndLeavesOutWhatHasEnded) {
  EXPECT_EQ(Orders("Open orders\n\nOrder No.;Status;SKU;Qty;Shipped;Store;Held "
                   "until\nA;Paid;pen;3;1;north;\nB;pending;pen;1;;south;\n"
                   "A;;ink;1;;south;\nC;cancelled;pen;1;;north;\nD;paid;pen;1;fulfilled;north;\nE;"
                   "open;pen;1;;north;2020-01-01\n"),
            "A paid: pen@north=2 ink@south=1; B open: pen@south=1; ");
  EXPECT_EQ(Orders("order,sku,qty,paid\nA,pen,1,yes\nB,pen,2,0\n"),
            "A paid: pen@=1; B open: pen@=2; ");
}

TEST(OrderFile, NeverGuessesWhetherAnOrderIsPaid) {
  EXPECT_THAT(Orders("order,sku,qty\nA,pen,1\n"), HasSubstr("--state-column"));
  EXPECT_EQ(Orders("order,sku,qty\nA,pen,1\n", OrderState::kPaid), "A paid: pen@=1; ");
  EXPECT_THAT(Orders("order,sku,qty,state\nA,pen,1,open\nA,ink,1,paid\nB,pen,1,maybe\nC,pen,1,\nD,"
                     "pen,-1,open\n"),
              AllOf(HasSubstr("line 3: state \"paid\" differs from line 2"),
                    HasSubstr("line 4: state \"maybe\" is not known"),
                    HasSubstr("line 5: order \"C\" has no state"),
                    HasSubstr("line 6: quantity \"-1\" is negative")));
}

}  // namespace
}  // namespace inventoryd::cli
