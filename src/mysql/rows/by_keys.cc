#include "mysql/rows/by_keys.h"

#include <ranges>

namespace inventoryd {
namespace {

constexpr size_t kKeysForARange = 100;
// At either end of a rising run may stand the keys of an order, which would stretch its range.
constexpr size_t kStrayKeys = 4;
constexpr size_t kRowsForEachKey = 3;

struct KeyRun {
  std::span<const std::string_view> keys;
  bool is_dense = true;
};

void WhereRange(Sql& sql, const KeyRun& run) {
  sql << " WHERE sku BETWEEN " << PartsOf(run.keys.front())[0] << " AND "
      << PartsOf(run.keys.back())[0];
}

}  // namespace

void SelectByKeys(Sql& sql, const char* table, std::span<const std::string_view> keys,
                  absl::FunctionRef<void(Where where, IsWanted is_wanted)> select) {
  std::vector<std::string_view> single;
  std::vector<KeyRun> runs;
  const bool by_sku =
      keys.size() >= kKeysForARange && std::string_view(TableOf(KindOf(keys[0])).ids[0]) == "sku";
  const auto rises = [&](std::string_view a, std::string_view b) { return !by_sku || a < b; };
  for (const std::span<const std::string_view> run : keys | std::views::chunk_by(rises)) {
    if (!by_sku || run.size() < kKeysForARange) {
      single.append_range(run);
      continue;
    }
    const size_t strays = run.size() == keys.size() ? 0 : kStrayKeys;
    runs.push_back({run.subspan(strays, run.size() - 2 * strays)});
    single.append_range(run.first(strays));
    single.append_range(run.last(strays));
  }
  for (KeyRun& run : runs) {
    WhereRange(sql << "SELECT 1 FROM " << table, run);
    sql << " LIMIT " << run.keys.size() * kRowsForEachKey << ",1"
        << [&run](Row&) { run.is_dense = false; };
  }
  if (!runs.empty()) sql.Run();
  for (const KeyRun& run : runs) {
    if (!run.is_dense) {
      single.append_range(run.keys);
      continue;
    }
    select([&] { WhereRange(sql, run); },
           [wanted = std::ranges::to<std::vector<Key>>(run.keys)](std::string_view key) {
             return std::ranges::binary_search(wanted, key);
           });
  }
  InChunks(single, [&](std::span<const std::string_view> some) {
    select([&] { WhereKeys(sql, some); }, [](std::string_view) { return true; });
  });
}

}  // namespace inventoryd
