#include "cli/import/left_out.h"

#include <format>

#include "cli/import/count_pass.h"
#include "cli/output/text.h"

namespace inventoryd::cli {
namespace {

constexpr int64_t kLevelsForEachRow = 3;
constexpr int64_t kLevelsAtLeast = 10'000;
// In a tiny warehouse, any level is a large share.
constexpr int64_t kAlwaysPlausible = 3;

class LeftOutSearch {
 public:
  LeftOutSearch(const StockFile& file, const FileWarehouses& warehouses, bool full)
      : file_(file),
        warehouses_(warehouses),
        full_(full),
        budget_(full ? INT64_MAX : kLevelsAtLeast + kLevelsForEachRow * std::ssize(file.rows)) {}

  void Search(const Session& session, const std::string& warehouse) {
    api::ListStockRequest request;
    request.set_brief(true);
    request.set_warehouse(warehouse);
    session.ForEachPage(&Client::Warehouse::ListStock, request, [&](const auto& page) {
      for (const api::Stock& stock : page.stocks()) Look(stock.sku(), stock.levels(0));
      budget_ -= page.stocks_size();
      found.is_all = budget_ >= 0;
      return found.is_all;
    });
  }

  LeftOut found;

 private:
  static bool Has(const std::deque<StockRow>& rows, std::string_view text) {
    const auto row = FirstFrom(rows, text);
    return row != rows.end() && row->level.text() == text;
  }

  void Look(const std::string& sku, const api::Level& level) {
    if (!warehouses_.named.contains(level.warehouse())) return;
    const std::string_view warehouse =
        warehouses_.are_unnamed ? "" : std::string_view(level.warehouse());
    text_.assign(sku).append(1, '\0').append(warehouse).append(1, '\0');
    const size_t without_lot = text_.size();
    text_ += level.lot();
    const std::string_view shelf = std::string_view(text_).substr(0, without_lot);
    const bool is_stocked = FigureOf(level.quantities(), file_.meaning.figure) > 0;
    if (is_stocked) ++found.by_warehouse[level.warehouse()].stocked;
    // Stock without a lot is counted only together with a lot.
    const bool is_needed = shelf == zeroed_without_lot_;
    if (!is_stocked && !is_needed) return;
    zeroed_without_lot_.clear();
    if (Has(file_.rows, text_) || Has(file_.other_rows, text_) || SpeaksForLots(shelf)) return;

    if (is_stocked) {
      ++found.levels;
      ++found.by_warehouse[level.warehouse()].left_out;
    }
    if (full_ && level.lot().empty()) zeroed_without_lot_ = shelf;
    if (found.levels > kMostFileLines) throw BadInput("the file leaves out over 20,000,000 levels");
    if (full_ || found.rows.size() < Remarks::kMostKept)
      found.rows.push_back({found.keys.Add(sku, warehouse, level.lot())});
  }

  // A shelf's only row, if it names no lot, may mean all of them: it is blank, or will be refused.
  bool SpeaksForLots(std::string_view shelf) const {
    const auto names_lot = [&](const std::deque<StockRow>& rows) {
      const auto row = FirstFrom(rows, std::string(shelf) + '\1');
      return row != rows.end() && row->level.text().starts_with(shelf);
    };
    return (Has(file_.rows, shelf) || Has(file_.other_rows, shelf)) && !names_lot(file_.rows) &&
           !names_lot(file_.other_rows);
  }

  const StockFile& file_;
  const FileWarehouses& warehouses_;
  const bool full_;
  int64_t budget_;
  std::string text_;
  std::string zeroed_without_lot_;
};

}  // namespace

LeftOut FindLeftOut(const Session& session, const StockFile& file, const FileWarehouses& warehouses,
                    bool full) {
  LeftOutSearch search(file, warehouses, full);
  std::vector<std::string> existing;
  std::ranges::set_intersection(warehouses.named, warehouses.known, std::back_inserter(existing));
  // A list of all costs about half as much for each level.
  if (!existing.empty() && existing.size() * 2 >= warehouses.known.size()) existing = {""};
  for (const std::string& warehouse : existing) {
    if (search.found.is_all) search.Search(session, warehouse);
  }
  return std::move(search.found);
}

void RequirePlausible(const LeftOut& left_out, int most_percent) {
  for (const auto& [warehouse, share] : left_out.by_warehouse) {
    const bool is_few = share.left_out <= kAlwaysPlausible && share.left_out < share.stocked;
    if ((is_few && most_percent > 0) || share.left_out * 100 <= share.stocked * most_percent)
      continue;
    const int64_t percent = (share.left_out * 100 + share.stocked - 1) / share.stocked;
    throw BadInput(std::format(
        "--full would zero {} of the {} with stock in {}, or {}%. If the file is whole, pass "
        "--max-zeroed {}.\nNothing was imported.",
        Grouped(share.left_out), Counted(share.stocked, "level"), Quoted(warehouse), percent,
        percent));
  }
}

}  // namespace inventoryd::cli
