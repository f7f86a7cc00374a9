#include "mysql/upgrade/backfill.h"

#include <spdlog/spdlog.h>

#include <deque>
#include <thread>

#include "mysql/flush/flow_writer.h"
#include "mysql/query/flow_log.h"
#include "mysql/upgrade/format.h"
#include "mysql/upgrade/migrate.h"
#include "mysql/upgrade/old_skus.h"

namespace inventoryd {
namespace {

constexpr int kRowsMovedAtOnce = 10'000;
constexpr std::chrono::seconds kProgressPause(5);
// Queries that began before the last row was moved may still go to the old table and index.
constexpr std::chrono::seconds kOldReadersPatience(2);
constexpr std::array<unsigned, 1> kNoSuchIndex{1091};

stored::FlowKind FlowKindNamed(std::string_view name) {
  for (int kind = 1; kind <= stored::FlowKind_MAX; ++kind) {
    if (FlowKindName(kind) == name) return static_cast<stored::FlowKind>(kind);
  }
  throw MysqlError(std::format("old_inventory_log has a flow of the unknown kind '{}'", name));
}

}  // namespace

void CreateLogView(Sql& sql) {
  const FlowLog log(sql);
  sql << "CREATE OR REPLACE SQL SECURITY INVOKER VIEW inventory_log (" << LogColumns().c_str()
      << ") AS ";
  if (log.old_flows() > 0) sql << OldLogQuery().c_str() << " UNION ALL ";
  sql << LogQuery(log.last_plain_cursor()).c_str();
  if (log.old_flows() > 0) sql << " AND f.flow_id>" << log.old_flows();
  sql.Run();
}

std::optional<int64_t> Backfill::IndexOrders(const Task& task) {
  if (task.position >= task.goal) return std::nullopt;
  const int64_t to = std::min(task.goal, task.position + 2 * int64_t{kRowsMovedAtOnce});
  sql_ << "BEGIN;INSERT IGNORE INTO reservation_order SELECT CRC32(order_id), serial FROM "
          "reservation "
          "FORCE INDEX (PRIMARY) WHERE order_id<>'' AND serial>"
       << task.position << " AND serial<=" << to << ";";
  return to;
}

std::optional<int64_t> Backfill::MoveFlows(const Task& task) {
  FlowWriter flows;
  std::deque<std::string> texts;
  int64_t last = 0;
  std::string_view last_reference;
  sql_ << "SELECT flow_id, kind, " << MicrosOf{"time"}
       << ", sku, warehouse, lot, reference, note, actor, " << kOldDeltas << ", " << kOldAfters
       << ", after_sellable FROM old_inventory_log WHERE flow_id>" << task.position
       << " ORDER BY flow_id LIMIT " << kRowsMovedAtOnce << [&](Row& row) {
            last = row.Int();
            LoggedFlow flow{.kind = FlowKindNamed(row.Text()), .time = row.When()};
            const Key subject = ReadKey(KeyKind::kLevel, row);
            flow.subject = subject;
            for (std::string_view* text : {&flow.reference, &flow.note, &flow.actor}) {
              if (const std::string_view read = row.Text(); !read.empty())
                *text = texts.emplace_back(read);
            }
            flow.delta = ReadOldAmounts(row);
            flow.after = ReadOldAmounts(row);
            // Only notices had it. This stand-in takes no room, and is never shown.
            flow.sellable = IsNotice(FlowKindName(flow.kind)) ? row.Int() : flow.after.front();
            flows.Add(last, flow, 0, 0);
            if (std::exchange(last_reference, flow.reference) != flow.reference &&
                !flow.reference.empty()) {
              flows.AddRun(flow.reference, last);
            }
          };
  sql_.Run();
  if (last == 0) {
    (sql_ << "UPDATE flush_state SET old_flows=0").Run();
    CreateLogView(sql_);
    return std::nullopt;
  }

  SelectLevelNumbers(sql_, flows.unnumbered());
  sql_.Run();
  if (std::ranges::count(flows.unnumbered(), 0, &LevelNumbers::value_type::second) > 0) {
    (sql_ << kImpatient << "BEGIN;SELECT 1 FROM flush_state FOR UPDATE" << [](Row&) {}).Run();
    NumberLevels(sql_.connection(), flows.unnumbered());
    sql_ << "COMMIT;SET wait_timeout=5;";
  }
  flows.MakeRows();
  flows.rows().Send(sql_ << "BEGIN;");
  flows.SendRest(sql_);
  return last;
}

std::optional<int64_t> Backfill::CleanUp() {
  if (while_serving_) std::this_thread::sleep_for(kOldReadersPatience);
  // While one of these waits for a long reader, such as a backup, all others wait behind it.
  (sql_ << "SET lock_wait_timeout=1;DROP TABLE IF EXISTS old_inventory_log").Run();
  sql_.connection().RunUnless("ALTER TABLE reservation DROP KEY by_state, DROP KEY by_order",
                              kNoSuchIndex);
  return std::nullopt;
}

bool Backfill::Step() {
  std::optional<Task> task;
  RequireFormat(sql_);
  sql_ << "SELECT task, position, goal FROM upgrade_task WHERE task<>'journal' ORDER BY "
          "FIELD(task, 'skus', 'orders', 'flows', 'clean up') LIMIT 1"
       << [&](Row& row) { task = {std::string(row.Text()), row.Int(), row.Int()}; };
  sql_.Run();
  if (!task) return false;
  if (while_serving_ && Steady::now() - reported_ > kProgressPause) {
    reported_ = Steady::now();
    if (task->goal > 0) {
      spdlog::info("upgrade: {}: {} of {}", task->name, task->position, task->goal);
    } else {
      spdlog::info("upgrade: {}{}", task->name, last_sku_.empty() ? "" : ": up to " + last_sku_);
    }
  }

  std::optional<int64_t> position;
  if (task->name == "skus") {
    if (ConvertSkusAfter(sql_.connection(), last_sku_)) return true;
  } else {
    position = task->name == "orders"  ? IndexOrders(*task)
               : task->name == "flows" ? MoveFlows(*task)
                                       : CleanUp();
  }
  position ? sql_ << "UPDATE upgrade_task SET position=" << *position
           : sql_ << "DELETE FROM upgrade_task";
  (sql_ << " WHERE task=" << task->name << ";COMMIT").Run();
  return true;
}

bool BackgroundUpgrade::Step() {
  if (!upgrading_) return false;
  // A failure closes the connection, and so leaves the lock to any daemon.
  std::unique_ptr<Work> work = std::move(work_);
  if (!work) {
    work.reset(new Work{pool_.Open(kLongTimeout)});
    Sql sql(*work->connection);
    if (RunForNumber(sql << "SET wait_timeout=5;SELECT GET_LOCK(" << kUpgradeLock << ", 0)") != 1)
      return false;
  }
  if (work->backfill.Step()) {
    work_ = std::move(work);
    return true;
  }
  spdlog::info("upgrade: finished");
  upgrading_ = false;
  return false;
}

}  // namespace inventoryd
