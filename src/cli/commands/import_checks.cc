#include "cli/commands/import_checks.h"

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
constexpr std::string_view kDefaultWarehouse = "default";

std::string TwinProblem(std::string_view kind, std::string_view name, std::string_view twin) {
  return std::format(
      "new {} {} differs from {} only in letter case or character form. Correct it, or pass "
      "--allow-similar if they are two",
      kind, Quoted(name), Quoted(twin));
}

std::string ZerosProblem(std::string_view kind, std::string_view name, std::string_view twin) {
  return std::format(
      "new {} {} looks like {} after a spreadsheet dropped its zeros. Correct it, or pass "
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

// What a spreadsheet makes of an id such as 0017; empty for other ids.
std::string_view WithoutLeadingZeros(std::string_view id) {
  if (!IsDigits(id) || id.size() < 2 || id[0] != '0') return {};
  return id.substr(std::min(id.find_first_not_of('0'), id.size() - 1));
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
    file.problems.Add(row.line, ZerosProblem("SKU", row.level.sku(), known));
    return true;
  });
}

// `stock` has the levels of one warehouse, and the file's rows for them start at `begin`.
void CheckLotsOfShelf(const api::Stock& stock, size_t begin, StockFile& file) {
  const size_t end = EndOfRun(file.rows, begin, SameSkuAndWarehouse);
  std::set<std::string_view> in_file;
  for (size_t i = begin; i < end; ++i) in_file.insert(file.rows[i].level.lot());
  std::set<std::string_view> known;
  std::map<std::string, std::string_view> by_folded;
  std::map<std::string_view, std::string_view> by_number;
  for (const api::Level& level : stock.levels()) {
    known.insert(level.lot());
    by_folded.emplace(Fold(level.lot()), level.lot());
    if (!in_file.contains(level.lot()))
      by_number.emplace(WithoutLeadingZeros(level.lot()), level.lot());
  }
  for (size_t i = begin; i < end; ++i) {
    const StockRow& row = file.rows[i];
    const std::string_view lot = row.level.lot();
    if (lot.empty() || known.contains(lot)) continue;
    if (const auto twin = by_folded.find(Fold(lot)); twin != by_folded.end()) {
      file.problems.Add(row.line, TwinProblem("lot", lot, twin->second));
    } else if (const auto padded = by_number.find(lot); padded != by_number.end()) {
      file.problems.Add(row.line, ZerosProblem("lot", lot, padded->second));
    }
  }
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
      file.problems.Add(line, std::format("warehouse {} is one more than the limit of {}",
                                          Quoted(name), Grouped(kMostWarehouses)));
      break;
    }
    if (!unique && !options.allow_similar) {
      file.problems.Add(line, TwinProblem("warehouse", name, twin->second));
    } else if (!options.create_warehouses && name != kDefaultWarehouse) {
      file.problems.Add(line, std::format("warehouse {} does not exist. Correct it, or pass "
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
  api::ListStockRequest request;
  request.set_totals_only(true);
  session.ForEachPage(&Client::Warehouse::ListStock, request, [&](const auto& page) {
    for (const api::Stock& stock : page.stocks()) CheckAgainstKnownSku(stock.sku(), index, file);
    progress.Advance(page.stocks_size());
    return true;
  });
}

void CheckNewLots(const Session& session, const std::vector<std::string>& new_warehouses,
                  StockFile& file) {
  // By warehouse, the first row of each SKU that has a lot there.
  std::map<std::string_view, std::vector<size_t>> shelves;
  for (size_t next = 0; next < file.rows.size();) {
    const size_t begin = std::exchange(next, EndOfRun(file.rows, next, SameSkuAndWarehouse));
    const LevelKey& last = file.rows[next - 1].level;  // a row without a lot sorts first
    if (!last.lot().empty()) shelves[last.warehouse()].push_back(begin);
  }
  for (const std::string& warehouse : new_warehouses) shelves.erase(warehouse);

  Progress progress("Comparing with known lots", 0);
  for (const auto& [warehouse, begins] : shelves) {
    api::GetStockRequest request;
    // A file names no warehouse only if there is none but the default, which may not exist yet.
    if (!warehouse.empty()) request.add_warehouses(std::string(warehouse));
    std::vector<std::string> skus;
    skus.reserve(begins.size());
    for (const size_t begin : begins) skus.emplace_back(file.rows[begin].level.sku());
    session.ForEachStock(request, skus,
                         [&, &begins = begins, next = size_t{0}](const auto& part) mutable {
                           for (const api::Stock& stock : part.stocks())
                             CheckLotsOfShelf(stock, begins.at(next++), file);
                           progress.Advance(part.stocks_size());
                         });
  }
}

}  // namespace inventoryd::cli
