#include "cli/import/checks.h"

#include <format>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "cli/output/text.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kMostWarehouses = 10'000;

std::string TwinProblem(std::string_view kind, std::string_view name, std::string_view twin) {
  return std::format(
      "new {} {} differs from {} only in letter case or character form. Correct it, or pass "
      "--allow-similar if they are two",
      kind, Quoted(name), Quoted(twin));
}

std::string RewrittenProblem(std::string_view kind, std::string_view name, std::string_view twin) {
  return std::format(
      "new {} {} looks like {} after a spreadsheet rewrote it. Correct it, or pass --allow-similar "
      "if it is meant",
      kind, Quoted(name), twin.empty() ? "another id" : Quoted(twin));
}

void RefuseSku(StockFile& file, const StockRow& first, const std::string& problem) {
  for (auto row = FirstFrom(file.rows, first.level.text());
       row != file.rows.end() && SameSku(row->level, first.level); ++row)
    file.problems.Add(row->line, problem);
}

// The new SKUs by their folded form. It keeps hashes, which take less memory than the forms.
class NewSkuIndex {
 public:
  NewSkuIndex(const std::deque<StockRow>& rows, const std::vector<uint32_t>& new_skus)
      : rows_(rows) {
    entries_.reserve(new_skus.size());
    for (const uint32_t row : new_skus)
      entries_.push_back({Hash(Fold(rows[row].level.sku())), row});
    std::ranges::sort(entries_, {}, [&](Entry e) { return std::pair(e.hash, rows[e.row].line); });
  }

  // Visits the rows whose SKU folds as `sku` does, in the order of the file, until told to stop.
  template <typename Visit>
  void ForEachLike(std::string_view sku, Visit visit) const {
    const std::string folded = Fold(sku);
    const auto hash = Hash(folded);
    for (const Entry entry :
         std::span(std::ranges::lower_bound(entries_, hash, {}, &Entry::hash),
                   std::ranges::upper_bound(entries_, hash, {}, &Entry::hash))) {
      const StockRow& row = rows_[entry.row];
      if (Fold(row.level.sku()) == folded && !visit(row)) return;
    }
  }

 private:
  struct Entry {
    uint32_t hash;
    uint32_t row;
  };
  static uint32_t Hash(const std::string& text) {
    return static_cast<uint32_t>(std::hash<std::string>()(text));
  }

  const std::deque<StockRow>& rows_;
  std::vector<Entry> entries_;
};

void CheckAgainstKnownSku(const std::string& known, const NewSkuIndex& index, StockFile& file) {
  index.ForEachLike(known, [&](const StockRow& row) {
    // Equal if someone else has just created it.
    if (row.level.sku() != known) RefuseSku(file, row, TwinProblem("SKU", row.level.sku(), known));
    return true;
  });
  const auto sku_of = [](const StockRow& row) { return row.level.sku(); };
  for (const std::string& form : SpreadsheetForms(known)) {
    if (std::ranges::binary_search(file.rows, known, {}, sku_of)) return;
    index.ForEachLike(form, [&](const StockRow& row) {
      RefuseSku(file, row, RewrittenProblem("SKU", row.level.sku(), known));
      return true;
    });
  }
}

// `stock` has the levels of one warehouse, and `fresh` the file's new lots there.
void CheckLotsOfShelf(const api::Stock& stock, const std::vector<const StockRow*>& fresh,
                      StockFile& file) {
  const std::string_view some_level = fresh[0]->level.text();
  const std::string shelf(some_level.substr(0, some_level.size() - fresh[0]->level.lot().size()));
  std::map<std::string, std::string_view, std::less<>> by_form;
  for (const api::Level& level : stock.levels()) {
    const auto row = FirstFrom(file.rows, shelf + level.lot());
    if (row != file.rows.end() && row->level.text() == shelf + level.lot()) continue;
    for (std::string& form : SpreadsheetForms(level.lot()))
      by_form.emplace(std::move(form), level.lot());
  }
  for (const StockRow* row : fresh) {
    if (const auto twin = by_form.find(row->level.lot()); twin != by_form.end())
      file.problems.Add(row->line, RewrittenProblem("lot", row->level.lot(), twin->second));
  }
}

// Each name that the rows have, with its first line.
std::map<std::string_view, int32_t> FirstLinesOfWarehouses(const StockFile& file) {
  std::map<std::string_view, int32_t> first_lines;
  for (const StockRow& row : file.rows) {
    int32_t& line = first_lines.try_emplace(row.level.warehouse(), row.line).first->second;
    line = std::min(line, row.line);
    if (first_lines.size() > kMostWarehouses + 1) break;  // enough to be refused
  }
  return first_lines;
}

}  // namespace

Names KnownWarehouses(const Session& session) {
  Names known;
  session.ForEachPage(&Client::Warehouse::ListWarehouses, api::ListWarehousesRequest(),
                      [&](const auto& page) {
                        for (const api::Warehouse& it : page.warehouses())
                          known.insert(it.warehouse());
                        return true;
                      });
  return known;
}

FileWarehouses CheckWarehouses(const Session& session, const ImportOptions& options,
                               StockFile& file) {
  FileWarehouses all{KnownWarehouses(session)};
  std::map<std::string, std::string> by_folded;
  for (const std::string& name : all.known) by_folded.emplace(Fold(name), name);
  const auto first_lines = FirstLinesOfWarehouses(file);
  std::multimap<int32_t, std::string_view> in_file_order;
  for (const auto& [name, line] : first_lines) in_file_order.emplace(line, name);

  std::map<std::string_view, std::string> problems;
  for (const auto& [line, name] : in_file_order) {
    if (name.empty()) {
      all.are_unnamed =
          first_lines.size() == 1 && all.known.size() == all.known.count(kDefaultWarehouse);
      if (all.are_unnamed) continue;
      problems[name] =
          "no warehouse, and there is more than the default one. Name it for all such rows with "
          "--warehouse, or its column with --warehouse-column";
    } else if (all.known.contains(name)) {
      all.named.emplace(name);
    } else if (all.known.size() + all.created.size() == kMostWarehouses) {
      throw BadInput(std::format("line {}: warehouse {} is one more than the limit of {}", line,
                                 Quoted(name), Grouped(kMostWarehouses)));
    } else if (const auto [twin, unique] = by_folded.emplace(Fold(name), name);
               !unique && !options.allow_similar) {
      problems[name] = TwinProblem("warehouse", name, twin->second);
    } else if (!options.create_warehouses && name != kDefaultWarehouse) {
      problems[name] = std::format(
          "warehouse {} does not exist. Correct it, or pass --create-warehouses", Quoted(name));
    } else {
      all.created.emplace_back(name);
    }
  }
  if (all.are_unnamed) all.named.emplace(kDefaultWarehouse);
  if (problems.empty()) return all;
  for (const StockRow& row : file.rows) {
    const auto problem = problems.find(row.level.warehouse());
    if (problem != problems.end() &&
        (options.skip_bad || first_lines.at(problem->first) == row.line))
      file.problems.Add(row.line, problem->second);
  }
  return all;
}

void CheckNewSkus(const Session& session, const std::vector<uint32_t>& new_skus, StockFile& file) {
  if (new_skus.empty()) return;
  const NewSkuIndex index(file.rows, new_skus);
  for (const uint32_t new_sku : new_skus) {
    const StockRow& row = file.rows[new_sku];
    if (row.odd_sku) RefuseSku(file, row, RewrittenProblem("SKU", row.level.sku(), {}));
    index.ForEachLike(row.level.sku(), [&](const StockRow& first) {
      if (&first != &row)
        RefuseSku(file, row, TwinProblem("SKU", row.level.sku(), first.level.sku()));
      return false;
    });
  }

  // The API compares ids byte for byte, so only the whole list can show a look-alike.
  Progress progress("Comparing with known SKUs", 0);
  api::ListStockRequest request;
  request.set_brief(true);
  request.set_totals_only(true);
  session.ForEachPage(&Client::Warehouse::ListStock, request, [&](const auto& page) {
    for (const api::Stock& stock : page.stocks()) CheckAgainstKnownSku(stock.sku(), index, file);
    progress.Advance(page.stocks_size());
    return true;
  });
}

void CheckNewLots(const Session& session, const std::vector<uint32_t>& new_lots,
                  const std::vector<uint32_t>& new_skus, const FileWarehouses& warehouses,
                  StockFile& file) {
  const auto sku_at = [&](uint32_t index) { return file.rows[index].level.sku(); };
  // By warehouse and SKU.
  std::map<std::string_view, std::map<std::string, std::vector<const StockRow*>>> shelves;
  for (const uint32_t index : new_lots) {
    const StockRow& row = file.rows[index];
    if (row.odd_lot) file.problems.Add(row.line, RewrittenProblem("lot", row.level.lot(), {}));
    if (IsDigit(row.level.lot()[0]) &&
        !std::ranges::binary_search(new_skus, row.level.sku(), {}, sku_at))
      shelves[row.level.warehouse()][std::string(row.level.sku())].push_back(&row);
  }
  for (const std::string& warehouse : warehouses.created) shelves.erase(warehouse);

  Progress progress("Comparing with known lots", 0);
  for (const auto& [warehouse, by_sku] : shelves) {
    api::GetStockRequest request;
    if (!warehouse.empty()) request.add_warehouses(std::string(warehouse));
    session.ForEachStock(request, by_sku | std::views::keys | std::ranges::to<std::vector>(),
                         [&](const auto& part) {
                           for (const api::Stock& stock : part.stocks())
                             CheckLotsOfShelf(stock, by_sku.at(stock.sku()), file);
                           progress.Advance(part.stocks_size());
                         });
  }
}

}  // namespace inventoryd::cli
