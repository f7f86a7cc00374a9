// Reports for finance and buying: as a table, as CSV or as JSON.
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <google/protobuf/struct.pb.h>

#include <format>
#include <map>
#include <ranges>

#include "cli/import/count_pass.h"
#include "cli/output/table.h"
#include "cli/output/text.h"
#include "cli/session.h"
#include "cli/stock_file/records.h"

namespace inventoryd::cli {
namespace {

constexpr int kMostReportDays = 3'660;

// A row is some ids, perhaps a date, and then figures.
class ReportSheet {
 public:
  enum class Kind { kId, kDate, kFigure };
  struct Column {
    std::string name;
    Kind kind = Kind::kFigure;
  };

  ReportSheet(const Session& session, bool csv, std::vector<Column> columns)
      : json_(session.json()), csv_(csv), columns_(std::move(columns)), table_(Titles()) {
    if (json_ && csv_) throw BadInput("give --csv or --json, not both");
    if (!csv_) return;
    // Without the mark, Excel reads the file in the local code page.
    text_ = kByteOrderMark;
    text_ +=
        absl::StrJoin(columns_, ",", [](std::string* out, const Column& it) { *out += it.name; });
    text_ += '\n';
  }

  void Add(std::vector<std::string> cells) {
    if (json_) {
      google::protobuf::Struct row;
      for (const auto& [column, cell] : std::views::zip(columns_, cells))
        Member(row, column.name).set_string_value(cell);
      text_ += JsonLine(row);
    } else if (csv_) {
      for (const auto& [column, cell] : std::views::zip(columns_, cells)) {
        if (column.kind == Kind::kId) cell = CsvCell(WriteId(cell));
      }
      text_ += absl::StrJoin(cells, ",") + "\n";
    } else {
      table_.Add(std::move(cells));
    }
  }

  void Flush() { Print(std::exchange(text_, "") + table_.Take()); }

  ExitCode Finish() {
    Flush();
    if (!json_ && !csv_ && table_.empty()) Warn("there is nothing to report");
    return ExitCode::kOk;
  }

 private:
  std::vector<Table::Column> Titles() const {
    std::vector<Table::Column> titles;
    titles.reserve(columns_.size());
    for (const Column& column : columns_) {
      titles.push_back({absl::AsciiStrToUpper(absl::StrReplaceAll(column.name, {{"_", " "}})),
                        column.kind == Kind::kFigure});
    }
    return titles;
  }

  bool json_;
  bool csv_;
  std::vector<Column> columns_;
  Table table_;
  std::string text_;
};

constexpr auto kIdColumn = ReportSheet::Kind::kId;
constexpr auto kDateColumn = ReportSheet::Kind::kDate;

absl::CivilDay LocalDay(Time time) {
  return absl::ToCivilDay(absl::FromUnixMicros(time.time_since_epoch().count()),
                          absl::LocalTimeZone());
}

absl::CivilDay DayOr(const std::string& text, absl::CivilDay otherwise) {
  absl::CivilDay day;
  return absl::ParseCivilTime(text, &day) ? day : otherwise;
}

google::protobuf::Timestamp StartOf(absl::CivilDay day) {
  return ToTimestamp(
      Time(Duration(absl::ToUnixMicros(absl::FromCivil(day, absl::LocalTimeZone())))));
}

// Passes each level of a list to `add`, and prints page by page.
template <typename Add>
ExitCode ReportLevels(const Session& session, const ReportOptions& options,
                      api::ListStockRequest request, ReportSheet& sheet, Add add) {
  request.set_warehouse(options.warehouse);
  request.set_sku_prefix(options.prefix);
  session.RequireFlush();
  session.ForEachPage(&Client::Warehouse::ListStock, request, [&](const auto& page) {
    for (const api::Stock& stock : page.stocks()) {
      for (const api::Level& level : stock.levels()) add(stock.sku(), level, level.quantities());
    }
    sheet.Flush();
    return true;
  });
  return sheet.Finish();
}

}  // namespace

ExitCode ReportStock(const SessionOptions& connection, const ReportOptions& options) {
  using std::to_string;
  if (options.at > Now()) throw BadInput("--at lies in the future");
  const Session session(connection, Session::Patience::kBulk);
  ReportSheet sheet(session, options.csv,
                    {{"sku", kIdColumn},
                     {"warehouse", kIdColumn},
                     {"lot", kIdColumn},
                     {"on_hand"},
                     {"available"},
                     {"frozen"},
                     {"unshipped"},
                     {"set_aside"},
                     {"shortfall"},
                     {"incoming"}});
  api::ListStockRequest request;
  request.set_brief(true);
  // One moment for all pages, so that goods which move meanwhile count once.
  *request.mutable_as_of() = ToTimestamp(options.at.value_or(Now()));
  return ReportLevels(
      session, options, request, sheet,
      [&](const std::string& sku, const api::Level& level, const api::Quantities& has) {
        sheet.Add({sku, level.warehouse(), level.lot(), to_string(FigureOf(has, Figure::kOnHand)),
                   to_string(has.available()), to_string(has.frozen()), to_string(has.unshipped()),
                   to_string(has.set_aside()), to_string(has.shortfall()),
                   to_string(has.incoming())});
      });
}

ExitCode ReportExpiring(const SessionOptions& connection, const ReportOptions& options) {
  using std::to_string;
  const Session session(connection, Session::Patience::kBulk);
  ReportSheet sheet(session, options.csv,
                    {{"sku", kIdColumn},
                     {"warehouse", kIdColumn},
                     {"lot", kIdColumn},
                     {"lot_expiry", kDateColumn},
                     {"on_hand"},
                     {"available"},
                     {"incoming"}});
  api::ListStockRequest request;
  const absl::CivilDay last = LocalDay(Now() + options.within.value_or(std::chrono::days(30)));
  request.set_expires_before(absl::FormatCivilTime(last + 1));
  return ReportLevels(
      session, options, request, sheet,
      [&](const std::string& sku, const api::Level& level, const api::Quantities& has) {
        sheet.Add({sku, level.warehouse(), level.lot(), level.lot_expiry(),
                   to_string(FigureOf(has, Figure::kOnHand)), to_string(has.available()),
                   to_string(has.incoming())});
      });
}

ExitCode ReportSales(const SessionOptions& connection, const ReportOptions& options) {
  const absl::CivilDay last = DayOr(options.last_day, LocalDay(Now()));
  const absl::CivilDay first = DayOr(options.first_day, last);
  if (first > last) throw BadInput("--from lies after the last day");
  if (last - first >= kMostReportDays)
    throw BadInput(std::format("a report covers at most {} days", Grouped(kMostReportDays)));
  const Session session(connection, Session::Patience::kBulk);
  std::vector<ReportSheet::Column> columns{{"day", kDateColumn}, {"sku", kIdColumn}, {"sold"}};
  if (options.total) columns.erase(columns.begin());
  ReportSheet sheet(session, options.csv, columns);
  api::ListSalesRequest request;
  request.set_sku(options.sku);
  request.set_warehouse(options.warehouse);
  session.RequireFlush();
  for (absl::CivilDay day = first; day <= last;) {
    const std::string name = absl::FormatCivilTime(day);
    *request.mutable_start_time() = StartOf(day);
    day = options.total ? last + 1 : day + 1;
    *request.mutable_end_time() = StartOf(day);
    std::map<std::string, int64_t> sold;
    session.ForEachPage(&Client::Warehouse::ListSales, request, [&](const auto& page) {
      for (const api::Sales& sales : page.sales()) sold[sales.sku()] += sales.sold();
      return true;
    });
    for (const auto& [sku, quantity] : sold) {
      if (quantity == 0) continue;
      std::vector<std::string> cells{sku, std::to_string(quantity)};
      if (!options.total) cells.insert(cells.begin(), name);
      sheet.Add(std::move(cells));
    }
    sheet.Flush();
  }
  return sheet.Finish();
}

}  // namespace inventoryd::cli
