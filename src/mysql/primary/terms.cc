#include "mysql/primary/terms.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <format>
#include <thread>

#include "mysql/client/phrases.h"
#include "mysql/primary/durability.h"

namespace inventoryd {
namespace {

// Loading a dump makes the tables anew, even in the same database of the same server.
constexpr const char* kPlace =
    "(SELECT SHA2(CONCAT_WS(' ', HEX(DATABASE()), create_time), 256) FROM "
    "information_schema.tables WHERE table_schema=DATABASE() AND table_name='service_state')";

Marks ParseMarks(std::string_view text) {
  Marks marks{};
  const std::vector<std::string> parts = absl::StrSplit(std::string(text), ',');
  for (size_t index = 0; index < std::min(parts.size(), marks.size()); ++index) {
    marks[index] = NumberIn(parts[index]);
  }
  return marks;
}

void SelectMarks(Sql& sql, Marks& marks, const char* locking = "") {
  sql << "SELECT sealed_writes FROM flush_state" << locking
      << [&marks](Row& row) { marks[kSealedWritesMark] = row.Int(); };
  sql << "SELECT unit, number FROM journal_head ORDER BY unit" << locking << [&marks](Row& row) {
    const int64_t unit = row.Int();
    marks.at(unit) = row.Int();
  };
}

struct LatestTerm {
  Term term;
  bool is_first = true;
  bool is_here = false;
  bool is_running = false;  // The heads are in it.
  Time now;
  bool server_just_started = false;
};

// In one statement, so that the store's id is that of the term.
LatestTerm ReadLatestTerm(Sql& sql, const std::string& server) {
  LatestTerm latest;
  sql << "SELECT store_id, " << MicrosOf{"UTC_TIMESTAMP(6)"} << ", " << kServerStart
      << "=UNIX_TIMESTAMP(), term, marks, previous=0, term=(SELECT term FROM journal_head WHERE "
         "unit=0), server, place, "
      << kPlace << " FROM service_state LEFT JOIN term ON term=(SELECT MAX(term) FROM term)"
      << [&](Row& row) {
           latest.term.store_id = row.Text();
           latest.now = row.When();
           latest.server_just_started = row.Int() != 0;
           latest.term.number = row.Int();
           latest.term.first = ParseMarks(row.Text());
           latest.is_first = row.Int() != 0;
           latest.is_running = row.Int() != 0;
           const std::array<std::string_view, 3> names{row.Text(), row.Text(), row.Text()};
           latest.is_here = names[0] == server && names[1] == names[2];
         };
  sql.Run();
  return latest;
}

// Unless another daemon was quicker.
void BeginTerm(Sql& sql, const std::string& server, int64_t followed) {
  Marks marks{};
  SelectMarks(sql << kImpatient << "BEGIN;", marks, " FOR UPDATE");
  const LatestTerm latest = ReadLatestTerm(sql, server);
  if (!latest.is_here || !latest.is_running) {
    const int64_t number = std::max(Micros(latest.now), latest.term.number + 1);
    sql << "INSERT INTO term SELECT " << number << "," << latest.term.number << "," << server << ","
        << kPlace << "," << absl::StrJoin(marks.begin(), marks.begin() + kTablesMark, ",")
        << ",last_serial FROM flush_state;UPDATE journal_head SET term=" << number << ";";
    if (!latest.is_running || latest.term.number != followed) {
      sql << "UPDATE journal_head SET sealed=1;UPDATE service_state SET store_id="
          << std::format("{:016x}", NewId()) << ";";
    }
  }
  (sql << "COMMIT;" << kPatient).Run();
}

// Empty if it lacks nothing.
std::string DescribeLoss(Sql& sql, const Owed& owed) {
  if (owed.term == 0) return "";
  bool known = false;
  Marks kept{};
  SelectMarks(sql << kBeginSnapshot, kept);
  sql << "SELECT 1 FROM term WHERE term=" << owed.term << [&](Row&) { known = true; };
  // Numbers are given out again, so only those from before the next term count.
  sql << "SELECT marks FROM term WHERE previous=" << owed.term
      << [&](Row& row) { kept = ParseMarks(row.Text()); };
  (sql << "COMMIT").Run();
  if (!known) return "it has nothing of the last primary's term";
  int64_t missing = 0;
  for (size_t index = 0; index < kept.size(); ++index) {
    missing += std::max<int64_t>(owed.marks[index] - kept[index], 0);
  }
  return missing == 0 ? "" : std::format("at least {} of the last commits are missing", missing);
}

}  // namespace

Term JoinTerm(MysqlConnection& connection, const std::string& server, int64_t followed) {
  Sql sql(connection);
  LatestTerm latest = ReadLatestTerm(sql, server);
  if (!latest.is_here || !latest.is_running) {
    // A server is named by the second of its start, which a restart must not be able to repeat.
    if (latest.server_just_started) {
      std::this_thread::sleep_for(std::chrono::ceil<std::chrono::seconds>(latest.now) - latest.now);
    }
    BeginTerm(sql, server, followed);
    latest = ReadLatestTerm(sql, server);
    if (!latest.is_here || !latest.is_running) throw MysqlError("MySQL's term ended as it began");
  }
  if (!latest.is_first) {
    const auto lease_left = FromMicros(latest.term.number) + kPrimaryLease - latest.now;
    std::this_thread::sleep_for(std::min<std::chrono::microseconds>(lease_left, kPrimaryLease));
  }
  return latest.term;
}

bool CheckForLoss(MysqlConnection& connection, int64_t daemon, const Owed& owed) {
  Sql sql(connection);
  const std::string loss = DescribeLoss(sql, owed);
  bool accepted = false;
  bool reported = false;
  std::string open;
  sql << "SELECT term, daemon, accepted, description FROM loss" << [&](Row& row) {
    const bool same_term = row.Int() == owed.term;
    const bool own = row.Int() == daemon;
    if (row.Int() != 0) {
      accepted |= own && same_term;  // Another daemon may have reported a smaller loss.
    } else if (own) {
      reported = true;
    } else {
      open = row.Text();
    }
  };
  sql.Run();
  const bool lacking = !loss.empty() && !accepted;
  if (lacking && !reported) {
    sql << "INSERT INTO loss (term, daemon, time, description) VALUES (" << owed.term << ","
        << daemon << ",UTC_TIMESTAMP(6)," << loss << ")";
  } else if (!lacking && reported) {
    sql << "DELETE FROM loss WHERE NOT accepted AND daemon=" << daemon;
  }
  sql.Run();
  if (!lacking && open.empty()) return !loss.empty();
  throw LossError(
      std::format("MySQL's primary lacks writes that were acknowledged ({}). Bring back "
                  "a server that has them, or run `inventoryctl accept-loss`",
                  lacking ? loss : open));
}

std::vector<std::string> AcceptLosses(MysqlConnection& connection) {
  std::vector<std::string> reports;
  Sql sql(connection);
  sql << kImpatient << "BEGIN;SELECT description FROM loss WHERE NOT accepted FOR UPDATE"
      << [&](Row& row) { reports.emplace_back(row.Text()); };
  sql.Run();
  // Ending the term also leaves behind the Redis keys, which describe the lost writes.
  if (!reports.empty()) sql << "UPDATE loss SET accepted=1;UPDATE journal_head SET term=0;";
  (sql << "COMMIT;" << kPatient).Run();
  return reports;
}

}  // namespace inventoryd
