// Finds a stock file's separator, its header, and the columns that matter.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inventoryd::cli {

enum Field : uint8_t { kSku, kWarehouse, kQuantity, kLot, kExpiry };
inline constexpr std::array kFields = {kSku, kWarehouse, kQuantity, kLot, kExpiry};

template <typename T>
using PerField = std::array<T, kFields.size()>;

inline constexpr PerField<std::string_view> kFieldNames = {"SKU", "warehouse", "quantity", "lot",
                                                           "expiry"};
inline constexpr PerField<std::string_view> kColumnFlags = {
    "--sku-column", "--warehouse-column", "--quantity-column", "--lot-column", "--expiry-column"};

// What a quantity counts. Both include goods that are held; only kOnHand includes those that are
// sold and not yet shipped.
enum class Figure : uint8_t { kUnsold, kOnHand };

struct Layout {
  char separator = ',';
  int64_t header_line = 0;  // 0 if there is no header
  std::vector<std::string> titles;
  PerField<std::optional<size_t>> columns;  // the SKU and the quantity always have one
  Figure figure = Figure::kUnsold;          // as the title of the quantity suggests
  bool sku_in_brackets = false;             // Odoo writes a product as "[SKU] Name"
};

struct LayoutOptions {
  PerField<std::string> columns;  // a title, a number from 1, or "none"; empty: the usual titles
  std::optional<char> separator;
  bool no_header = false;
};

// `start` is the beginning of the file. Throws a Failure rather than choose between two columns.
Layout FindLayout(std::string_view start, const LayoutOptions& options);

}  // namespace inventoryd::cli
