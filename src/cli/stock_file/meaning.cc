#include "cli/stock_file/meaning.h"

#include <algorithm>

#include "cli/stock_file/titles.h"

namespace inventoryd::cli {

std::optional<Figure> ParseFigure(std::string_view text) {
  const auto named = std::ranges::find(kFigureNames, TitleKey(text), TitleKey);
  if (named == kFigureNames.end()) return std::nullopt;
  return static_cast<Figure>(named - kFigureNames.begin());
}

Meaning FindMeaning(Layout& layout) {
  const auto has = [&](std::string_view usual) {
    return std::ranges::any_of(layout.titles, [&](const auto& it) { return HasTitle(it, usual); });
  };
  const auto take = [&](std::string_view usual) {
    const Meaning::Column column = layout.Unused(usual);
    if (column) std::erase(layout.unused, *column);
    return column;
  };
  const auto title_of = [&](Field field) {
    const Meaning::Column column = layout.columns[field];
    return column ? layout.titles[*column] : "";
  };

  Meaning meaning{.sku_in_brackets = HasTitle(title_of(kSku), " product 产品 ")};
  take(" importproblem ");
  if (has(" asof ") && has(" figure ")) {
    meaning.as_of = take(" asof ");
    meaning.stated_figure = take(" figure ");
  }
  const std::string title = title_of(kQuantity);
  const bool is_shopify = has(" handle ");
  if (HasTitle(title, kOnHandTitles)) {
    meaning.figure = Figure::kOnHand;
    if (TitleKey(title) == "onhandcurrent") meaning.new_quantity = take(" onhandnew ");
    meaning.set_aside = take(" unavailable ");
    meaning.committed = take(" committed ");
  } else if (has(" sourcecode ") || (has(" isinstock ") && HasTitle(title, " qty "))) {
    meaning.figure = Figure::kOnHand;
    meaning.in_stock = take(has(" sourcecode ") ? " status " : " isinstock ");
  } else if (HasTitle(title, kAvailableTitles) || (is_shopify && has(" coo "))) {
    meaning.figure = Figure::kAvailable;
    if (!is_shopify && !has(" committed ")) meaning.or_figure = Figure::kUnsold;
  } else if (!HasTitle(title, " unsold ")) {
    meaning.or_figure = Figure::kOnHand;
  }
  return meaning;
}

}  // namespace inventoryd::cli
