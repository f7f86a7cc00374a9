#include "mysql/flush/level_numbers.h"

#include "mysql/client/upsert.h"
#include "mysql/rows/by_keys.h"

namespace inventoryd {
namespace {

constexpr auto kLevelColumns = std::to_array<Column>({{"level", Column::kFixed},
                                                      {"sku", Column::kFixed},
                                                      {"warehouse", Column::kFixed},
                                                      {"lot", Column::kFixed}});

std::vector<std::string_view> Unnumbered(const LevelNumbers& levels) {
  std::vector<std::string_view> keys;
  for (const auto& [key, number] : levels) {
    if (number == 0) keys.emplace_back(key);
  }
  std::ranges::sort(keys);
  return keys;
}

}  // namespace

void SelectLevelNumbers(Sql& sql, LevelNumbers& levels) {
  SelectByKeys(sql, "level", Unnumbered(levels), [&](Where where, IsWanted is_wanted) {
    sql << "SELECT sku, warehouse, lot, level FROM level FORCE INDEX (by_ids)";
    where();
    sql << [&levels, is_wanted = std::move(is_wanted)](Row& row) {
      if (const Key key = ReadKey(KeyKind::kLevel, row); is_wanted(key)) levels.at(key) = row.Int();
    };
  });
}

void NumberLevels(MysqlConnection& connection, LevelNumbers& levels) {
  if (levels.empty()) return;
  Sql sql(connection);
  SelectLevelNumbers(sql, levels);
  int64_t last = RunForNumber(sql << "SELECT MAX(level) FROM level");
  Upsert rows("level", kLevelColumns);
  for (const std::string_view key : Unnumbered(levels)) {
    const KeyParts ids = PartsOf(key);
    rows.Add({levels.at(key) = ++last, ids[0], ids[1], ids[2]});
  }
  rows.Send(sql);
  sql.Run();
}

}  // namespace inventoryd
