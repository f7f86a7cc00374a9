#include "cli/stock_file/titles.h"

#include <algorithm>
#include <format>

#include "cli/output/text.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

struct UsualTitles {
  std::string_view name;
  std::string_view flag;
  std::array<std::string_view, kNoFit> by_fit;
};

constexpr PerField<UsualTitles> kUsualTitles = {{
    {"SKU",
     "sku",
     {" sku skus variantsku productsku itemsku sellersku lineitemsku skucode skuid "
      "internalreference "
      "productinternalreference defaultcode productiddefaultcode sku编码 sku编号 商家编码 "
      "规格编码 ",
      " productcode itemcode itemnumber itemno articlenumber partnumber stockcode artikelnummer "
      "商品编码 商品编号 商品代码 商品货号 产品编码 产品编号 物料编码 存货编码 货品编号 货号 "
      "商品編碼 商品編號 貨號 内部参考 ",
      // These may hold a name instead.
      " product item article code 产品 商品 编码 "}},
    {"warehouse",
     "warehouse",
     {" warehouse warehousecode warehouseid sourcecode 仓库 仓库编码 仓库编号 仓库代码 倉庫 ",
      " warehousename location locationname locationid locationcode stocklocation depot lager "
      "store storename storeid storecode storenumber storeno shop shopname shopid branch site "
      "outlet filiale "
      "仓库名称 所在仓库 库房 位置 门店 门店名称 门店编码 店铺 "}},
    {"quantity",
     "quantity",
     {" quantity qty stock stockquantity stockqty stocklevel instock inventory inventoryquantity "
      "inventoryqty unsold lineitemquantity qtyordered menge bestand "
      "数量 库存 库存数 库存量 库存数量 商品库存 數量 庫存 庫存數量 ",
      " count units "}},
    {"lot",
     "lot",
     {" lot lotnumber lotno lotid lotcode lotserialnumber batch batchnumber batchno batchid "
      "batchcode chargennummer 批次 批号 批次号 批次编号 生产批号 批號 批次序列号 "}},
    {"expiry",
     "expiry",
     {" expiry expirydate lotexpiry expiration expirationdate expires expiredate expdate useby "
      "usebydate lotserialnumberexpirationdate "
      "有效期至 到期日 到期日期 过期日期 失效日期 保质期至 ",
      " bestbefore bestbeforedate exp bbd mhd 有效期 效期 "}},
    {"bin",
     "bin",
     {" bin binname bincode binid binno binnumber binlocation storagebin lagerplatz 库位 货位 仓位 "
      "库位编码 ",
      " shelf shelflocation rack slot "}},
    {"order",
     "order",
     {" order orderid ordernumber orderno reservation reservationid incrementid 订单号 订单编号 ",
      " id "}},
    {"state",
     "state",
     {" paid ispaid financialstatus paymentstatus ",
      " status orderstatus orderstate 状态 订单状态 ", " state "}},
    {"shipped quantity",
     "shipped",
     {" shipped qtyshipped shippedqty shippedquantity quantityshipped lineitemfulfillmentstatus ",
      " fulfillmentstatus fulfilmentstatus "}},
    {"end of the hold",
     "until",
     {" until helduntil holduntil expires expiresat expiretime deadline "}},
    {"buyer", "buyer", {" buyer buyerid customerid "}},
}};

}  // namespace

std::string_view NameOf(Field field) { return kUsualTitles[field].name; }

std::string FlagOf(Field field) { return std::format("--{}-column", kUsualTitles[field].flag); }

std::string TitleKey(std::string_view title) {
  std::string key = Fold(title);
  std::erase_if(key, [](unsigned char c) {
    return c < 0x80 && !IsDigit(static_cast<char>(c)) && (c < 'a' || c > 'z') && c != '?';
  });
  return key;
}

bool HasTitle(std::string_view title, std::string_view usual) {
  const std::string folded = Fold(title);
  const auto listed = [&](const std::string& key) {
    return !key.empty() && usual.contains(" " + key + " ");
  };
  return listed(TitleKey(folded)) ||
         listed(TitleKey(folded.substr(0, folded.find_first_of("([", 1))));
}

int FitOf(std::string_view title, Field field) {
  if (field == kQuantity && (HasTitle(title, kOnHandTitles) || HasTitle(title, kAvailableTitles)))
    return 0;
  const auto& by_fit = kUsualTitles[field].by_fit;
  const auto fits = [&](std::string_view usual) { return HasTitle(title, usual); };
  return static_cast<int>(std::ranges::find_if(by_fit, fits) - by_fit.begin());
}

}  // namespace inventoryd::cli
