// The titles that shops and their systems give to columns.
#pragma once

#include <string>
#include <string_view>

#include "cli/stock_file/columns.h"

namespace inventoryd::cli {

// Folded, without spaces and punctuation. The question mark stays: WooCommerce's "In stock?" is
// no quantity.
std::string TitleKey(std::string_view title);
// `usual` has such keys between spaces. A remark in brackets, as in "Available (not editable)",
// need not match.
bool HasTitle(std::string_view title, std::string_view usual);

inline constexpr std::string_view kOnHandTitles =
    " onhand onhandquantity onhandqty quantityonhand qtyonhand stockonhand qtyavailable "
    "inventoriedquantity countedquantity counted physicalstock physicalcount "
    "在库数量 在手数量 实际库存 实物库存 实盘数量 盘点数量 现存量 ";
inline constexpr std::string_view kAvailableTitles =
    " available availablequantity availableqty quantityavailable availablestock freetousequantity "
    "variantinventoryqty 可用库存 可用数量 可售库存 ";

// How well a title fits the field: 0 is best, and kNoFit none.
inline constexpr int kNoFit = 3;
int FitOf(std::string_view title, Field field);

}  // namespace inventoryd::cli
