// The recipe for moving in from another system.
#include <format>

#include "cli/import_fixture.h"

namespace inventoryd::test {
namespace {

using MovingIn = Import;

// The shelves hold 20 of tea in each warehouse. Of those in the west, 3 are held and 5 are paid
// for.
TEST_F(MovingIn, GivesTheSameBooksWhateverTheOldSystemCounted) {
  for (const auto& [title, west] : {std::pair("on hand", 20), std::pair("unsold", 15),
                                    std::pair("variant inventory qty", 12)}) {
    const std::string tea = std::to_string(west);
    Ok({"import",
        File(std::format("Handle,sku,warehouse,{0}\nt,{1},east,20\nt,{1},west,{1}\n", title, tea)),
        "--create-warehouses"});
    const std::string orders = File(std::format(
        "order,state,sku,quantity,warehouse\nheld-{0},open,{0},3,west\npaid-{0},paid,{0},5,west\n",
        tea));
    EXPECT_THAT(Ok({"import-orders", orders}),
                HasSubstr("Loaded 1 open order and 1 paid order; 0 loaded before"));
    EXPECT_THAT(Ok({"import-orders", orders}),
                HasSubstr("Loaded 0 open orders and 0 paid orders; 2 loaded before"));
    EXPECT_EQ(Totals(tea), "32/3/5") << title;
    EXPECT_EQ(StockOf(tea).levels(0).quantities().available(), 20);

    const std::string shelves =
        File(std::format("sku,warehouse,on hand\n{0},east,20\n{0},west,20\n", tea));
    EXPECT_THAT(Ok({"import", shelves}), HasSubstr("0 changed"));
  }
  EXPECT_THAT(Ok({"reconcile"}), HasSubstr("0 differences"));
}

TEST_F(MovingIn, TakesShopifysStatesForWhatTheyMean) {
  const std::string titles =
      "Handle,SKU,Location,Incoming (not editable),Unavailable (not editable),Committed (not "
      "editable),"
      "Available (not editable),On hand (current),On hand (new)\n";
  const std::string file = File(titles + "cap,cap,default,6,4,3,13,20,\n");
  EXPECT_THAT(Ctl({"import", file}), Ends(2, "several columns could be the quantity"));
  const auto import = [&](const std::string& path) {
    return Ok({"import", path, "--quantity-column", "On hand", "--as-of", "now"});
  };
  import(file);
  EXPECT_EQ(Totals("cap"), "13/0/0");
  EXPECT_EQ(StockOf("cap").total().set_aside(), 4);
  Ok({"import-orders",
      File("order,financial status,sku,quantity\n#1001,paid,cap,2\n#1002,pending,cap,1\n")});
  EXPECT_EQ(Totals("cap"), "13/1/2");
  EXPECT_THAT(import(file), HasSubstr("0 changed"));
  import(File(titles + "cap,cap,default,6,1,3,16,20,22\n"));
  EXPECT_EQ(Totals("cap"), "18/1/2");
}

TEST_F(MovingIn, AsksWhereItCannotKnowAndReportsOrdersThatFindNoGoods) {
  Ok({"import", File("sku,store,quantity\ntea,east,5\ntea,west,5\n"), "--create-warehouses"});
  const std::string titles = "order,state,sku,quantity,warehouse\n";
  EXPECT_THAT(Ctl({"import-orders", File(titles + "a,open,tea,1,\n")}),
              Ends(2, "names no warehouse"));
  EXPECT_THAT(Ctl({"import-orders", File(titles + "a,open,tea,1,north\n")}),
              Ends(2, "\"north\" does not exist"));
  const std::string file =
      File(titles + "a,open,tea,3,west\nb,paid,tea,4,west\nc,open,tea,2,east\n");
  EXPECT_THAT(Ctl({"import-orders", file}), Ends(2, "--figure"));
  Ok({"import-orders", file, "--figure", "on-hand", "--dry-run"});
  EXPECT_EQ(Totals("tea"), "10/0/0");

  const RunResult result = Ctl({"import-orders", file, "--figure", "on-hand"});
  EXPECT_THAT(result, Ends(1, "1 order could not be loaded"));
  EXPECT_THAT(result.out, HasSubstr("line 2: order \"a\": INSUFFICIENT_STOCK"));
  EXPECT_EQ(Totals("tea"), "4/2/4");
  Ok({"import-orders", File(titles + "c,paid,tea,2,east\n"), "--figure", "on-hand"});
  EXPECT_EQ(Totals("tea"), "4/0/6");
}

}  // namespace
}  // namespace inventoryd::test
