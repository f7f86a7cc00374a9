#include <map>

#include "mysql/rows/reservation_row.h"
#include "mysql/site.h"

namespace inventoryd {
namespace {

constexpr int kBlocksAtOnce = 8;
// Orders wait behind each step, which may have to look all of them up.
constexpr int kSkusAtOnce = 100;

struct DueBlock {
  int64_t writer = 0;
  Time next = Time::max();  // The first deadline of its open holds.
};

class MysqlDeadlines : public Deadlines {
 public:
  explicit MysqlDeadlines(std::shared_ptr<MysqlSite> site) : site_(std::move(site)) {}

  bool Claim(int64_t sweeper) override {
    return Run([&](Sql& sql) {
             sql << "UPDATE service_state SET sweeper=" << sweeper
                 << ",sweeper_until=UTC_TIMESTAMP(6) + INTERVAL 1 SECOND WHERE sweeper=" << sweeper
                 << " OR sweeper_until<UTC_TIMESTAMP(6)";
           }) > 0;
  }

  SweepStep ReadOverdue(const std::string& cursor) override {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    Time now;
    Time outage_end;
    Time grace_end;
    sql << "SELECT " << MicrosOf{"UTC_TIMESTAMP(6)"} << "," << MicrosOf{"outage_end"} << ","
        << MicrosOf{"grace_end"} << " FROM service_state" << [&](Row& row) {
             now = row.When();
             outage_end = row.When();
             grace_end = row.When();
           };
    SweepStep step;
    std::map<int64_t, DueBlock> blocks;
    sql << "SELECT block, writer, " << MicrosOf{"due"}
        << ", block FROM reservation_due FORCE INDEX (by_due) WHERE due<=UTC_TIMESTAMP(6)";
    AfterTimeAnd<int64_t>(sql, "due", "block", cursor);
    sql << " LIMIT " << kBlocksAtOnce << [&](Row& row) {
      DueBlock& block = blocks[row.Int()];
      block.writer = row.Int();
      step.cursor = CursorOf(row);
    };
    sql.Run();
    if (std::ssize(blocks) < kBlocksAtOnce) step.cursor.clear();

    for (auto& [number, block] : blocks) {
      sql << "SELECT reservation_id, " << MicrosOf{"create_time"} << "," << MicrosOf{"expire_time"}
          << " FROM reservation FORCE INDEX (PRIMARY) WHERE state='frozen' AND serial>="
          << (number << kDueBlockBits) << " AND serial<" << ((number + 1) << kDueBlockBits)
          << [&, &next = block.next](Row& row) {
               const std::string_view id = row.Text();
               const bool in_grace = row.When() <= outage_end;
               const Time due = std::max(row.When(), in_grace ? grace_end : Time());
               if (due <= now) step.ids.emplace_back(id);
               next = std::min(next, due);
             };
    }
    sql.Run();
    // A block with overdue holds stays due until a later sweep finds them gone.
    std::erase_if(blocks, [&](const auto& it) { return it.second.next <= now; });
    if (blocks.empty()) return step;
    sql << "BEGIN;";
    for (const auto& [number, block] : blocks) {
      block.next == Time::max() ? sql << "DELETE FROM reservation_due"
                                : sql << "UPDATE reservation_due SET due=" << block.next;
      sql << " WHERE block=" << number << " AND writer=" << block.writer << ";";
    }
    (sql << "COMMIT").Run();
    return step;
  }

  void StartGrace(std::chrono::seconds grace) override {
    Run([&](Sql& sql) {
      sql << "UPDATE service_state SET outage_end=UTC_TIMESTAMP(6),grace_end=GREATEST(grace_end, "
          << "UTC_TIMESTAMP(6) + INTERVAL " << grace.count() << " SECOND)";
    });
  }

  SweepStep ReadUnsettled(const std::string& cursor) override {
    SweepStep step;
    Run([&](Sql& sql) {
      sql << "SELECT sku, " << MicrosOf{"due"}
          << ", sku FROM sku FORCE INDEX (by_due) WHERE due<=UTC_TIMESTAMP(6)";
      AfterTimeAnd<std::string>(sql, "due", "sku", cursor);
      sql << " LIMIT " << kSkusAtOnce << [&](Row& row) {
        step.ids.emplace_back(row.Text());
        if (std::ssize(step.ids) == kSkusAtOnce) step.cursor = CursorOf(row);
      };
    });
    return step;
  }

  std::optional<ChangedWarehouse> FindChangedWarehouse() override {
    std::optional<ChangedWarehouse> found;
    Run([&](Sql& sql) {
      sql << "SELECT warehouse, terms_version FROM warehouse WHERE terms_version>swept_version "
             "LIMIT 1"
          << [&](Row& row) { found = {std::string(row.Text()), row.Int()}; };
    });
    return found;
  }

  SweepStep ReadSkusBehind(const ChangedWarehouse& warehouse, const std::string& cursor) override {
    SweepStep step;
    int rows = 0;
    Run([&](Sql& sql) {
      sql << "SELECT i.sku, terms_version FROM shelf i FORCE INDEX (by_warehouse) "
             "STRAIGHT_JOIN "
             "sku s ON s.sku=i.sku WHERE warehouse="
          << warehouse.id << " AND i.sku>" << cursor << " ORDER BY i.sku LIMIT " << kSkusAtOnce
          << [&](Row& row) {
               const std::string_view sku = row.Text();
               if (row.Int() < warehouse.terms_version) step.ids.emplace_back(sku);
               if (++rows == kSkusAtOnce) step.cursor = sku;
             };
    });
    return step;
  }

  void NoteSwept(const ChangedWarehouse& warehouse) override {
    Run([&](Sql& sql) {
      sql << "UPDATE warehouse SET swept_version=GREATEST(swept_version," << warehouse.terms_version
          << ") WHERE warehouse=" << warehouse.id;
    });
  }

  ChangedParts ReadChangedParts(const std::string& after) override {
    ChangedParts parts;
    Run([&](Sql& sql) {
      sql << "SELECT sku, writer FROM changed_part WHERE sku>" << after << " ORDER BY sku LIMIT "
          << kSkusAtOnce << [&](Row& row) {
               parts.skus.emplace_back(row.Text());
               parts.writers.push_back(row.Int());
             };
    });
    return parts;
  }

  SweepStep ReadKitsOf(const ChangedParts& parts, const std::string& cursor) override {
    SweepStep step;
    Run([&](Sql& sql) {
      Among(sql << "SELECT DISTINCT kit FROM kit_component FORCE INDEX (by_sku) WHERE sku",
            parts.skus)
          << " AND kit>" << cursor << " ORDER BY kit LIMIT " << kSkusAtOnce << [&](Row& row) {
               step.ids.emplace_back(row.Text());
               if (std::ssize(step.ids) == kSkusAtOnce) step.cursor = step.ids.back();
             };
    });
    return step;
  }

  void NoteSwept(const ChangedParts& parts) override {
    Run([&](Sql& sql) {
      sql << "DELETE FROM changed_part WHERE FALSE";
      for (size_t index = 0; const std::string& sku : parts.skus)
        sql << " OR (sku=" << sku << " AND writer=" << parts.writers[index++] << ")";
    });
  }

 private:
  int64_t Run(absl::FunctionRef<void(Sql&)> write) {
    const MysqlPool::Lease connection = site_->pool.Take();
    Sql sql(*connection);
    write(sql);
    return sql.Run();
  }

  const std::shared_ptr<MysqlSite> site_;
};

}  // namespace

std::unique_ptr<Deadlines> MakeDeadlines(std::shared_ptr<MysqlSite> site) {
  return std::make_unique<MysqlDeadlines>(std::move(site));
}

}  // namespace inventoryd
