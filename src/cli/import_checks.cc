#include "cli/import_checks.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/text.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kMostWarehouses = 1000;
constexpr std::string_view kDefaultWarehouse = "default";

std::string TwinProblem(std::string_view kind, std::string_view name, std::string_view twin) {
  return fmt::format(
      "new {} {} differs from {} only in letter case or character form. Correct it, or pass "
      "--allow-similar if they are two",
      kind, Quoted(name), Quoted(twin));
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
    for (const Entry entry : std::ranges::equal_range(entries_, Hash(folded), {}, &Entry::hash)) {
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

// What a spreadsheet makes of a SKU such as 0017; empty for other SKUs.
std::string_view WithoutLeadingZeros(std::string_view sku) {
  if (!IsDigits(sku) || sku.size() < 2 || sku[0] != '0') return {};
  return sku.substr(std::min(sku.find_first_not_of('0'), sku.size() - 1));
}

void CheckAgainstKnownSku(const std::string& known, const NewSkuIndex& index, StockFile& file) {
  index.ForEachLike(known, [&](const StockRow& row) {
    // Equal if someone else has just created it.
    if (row.level.sku() != known) {
      file.problems.Add(row.line, TwinProblem("SKU", row.level.sku(), known));
    }
    return true;
  });
  const std::string_view number = WithoutLeadingZeros(known);
  const auto sku_of = [](const StockRow& row) { return row.level.sku(); };
  if (number.empty() || std::ranges::binary_search(file.rows, known, {}, sku_of)) return;
  index.ForEachLike(number, [&](const StockRow& row) {
    file.problems.Add(row.line,
                      fmt::format("new SKU {} looks like {} after a spreadsheet dropped its zeros. "
                                  "Correct it, or pass --allow-similar if they are two",
                                  Quoted(row.level.sku()), Quoted(known)));
    return true;
  });
}

}  // namespace

std::vector<std::string> CheckWarehouses(const Session& session, const ImportOptions& options,
                                         StockFile& file) {
  std::set<std::string, std::less<>> known;
  std::map<std::string, std::string> by_folded;
  session.ForEachPage(&Client::Warehouse::ListWarehouses, api::ListWarehousesRequest(),
                      [&](const auto& page) {
                        for (const api::Warehouse& warehouse : page.warehouses()) {
                          known.insert(warehouse.warehouse());
                          by_folded.emplace(Fold(warehouse.warehouse()), warehouse.warehouse());
                        }
                        return true;
                      });

  std::map<std::string_view, int32_t> first_lines;
  for (const StockRow& row : file.rows) {
    int32_t& line = first_lines.try_emplace(row.level.warehouse(), row.line).first->second;
    line = std::min(line, row.line);
    if (first_lines.size() > kMostWarehouses + 1) break;  // enough to be refused below
  }
  if (const auto unnamed = first_lines.extract("")) {
    if (!first_lines.empty() || known.size() > known.count(kDefaultWarehouse)) {
      file.problems.Add(unnamed.mapped(),
                        "no warehouse, and there is more than the default one. Name it for all "
                        "such rows with --warehouse, or its column with --warehouse-column");
    }
  }

  std::multimap<int32_t, std::string_view> in_file_order;
  for (const auto& [name, line] : first_lines) {
    if (!known.contains(name)) in_file_order.emplace(line, name);
  }
  std::vector<std::string> created;
  for (const auto& [line, name] : in_file_order) {
    created.emplace_back(name);
    const auto [twin, unique] = by_folded.emplace(Fold(name), name);
    if (known.size() + created.size() > kMostWarehouses) {
      file.problems.Add(line, fmt::format("warehouse {} is one more than the limit of {}",
                                          Quoted(name), Grouped(kMostWarehouses)));
      break;
    }
    if (!unique && !options.allow_similar) {
      file.problems.Add(line, TwinProblem("warehouse", name, twin->second));
    } else if (!options.create_warehouses && name != kDefaultWarehouse) {
      file.problems.Add(line, fmt::format("warehouse {} does not exist. Correct it, or pass "
                                          "--create-warehouses",
                                          Quoted(name)));
    }
  }
  return created;
}

void CheckNewSkus(const Session& session, const std::vector<uint32_t>& new_skus, StockFile& file) {
  if (new_skus.empty()) return;
  const NewSkuIndex index(file.rows, new_skus);
  for (const uint32_t new_sku : new_skus) {
    const StockRow& row = file.rows[new_sku];
    index.ForEachLike(row.level.sku(), [&](const StockRow& first) {
      if (&first != &row) {
        file.problems.Add(row.line, TwinProblem("SKU", row.level.sku(), first.level.sku()));
      }
      return false;
    });
  }

  // The API compares ids byte for byte, so only the whole list can show a look-alike.
  Progress progress("Comparing with known SKUs", 0);
  session.ForEachPage(&Client::Warehouse::ListStock, api::ListStockRequest(),
                      [&](const auto& page) {
                        for (const api::Stock& stock : page.stocks())
                          CheckAgainstKnownSku(stock.sku(), index, file);
                        progress.Advance(page.stocks_size());
                        return true;
                      });
}

}  // namespace inventoryd::cli
