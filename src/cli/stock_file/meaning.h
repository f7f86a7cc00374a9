// What a stock file's quantities count, as its titles and the system that wrote it tell.
#pragma once

#include <utility>

#include "cli/stock_file/columns.h"

namespace inventoryd::cli {

// Each takes in more than the one before: held goods, and then those that are sold but not shipped
// or set aside.
enum class Figure : uint8_t { kAvailable, kUnsold, kOnHand };
inline constexpr std::array<std::string_view, 3> kFigureNames = {"available", "unsold", "on-hand"};

inline std::string_view NameOf(Figure figure) { return kFigureNames[std::to_underlying(figure)]; }
std::optional<Figure> ParseFigure(std::string_view text);

struct Meaning {
  using Column = std::optional<size_t>;

  Figure figure = Figure::kUnsold;
  std::optional<Figure> or_figure;  // if the title leaves a doubt
  bool sku_in_brackets = false;     // Odoo writes a product as "[SKU] Name"

  // Shopify's.
  Column new_quantity;
  Column set_aside;
  Column committed;
  // Magento's. With 0, nothing is for sale.
  Column in_stock;
  // An export's.
  Column as_of;
  Column stated_figure;
};

// Takes the columns that it gives a meaning off the layout's unused ones.
Meaning FindMeaning(Layout& layout);

}  // namespace inventoryd::cli
