// Writes a stock file that `import` reads back with no effect, even if orders flow meanwhile.
//
// A long list is read over many moments, but the file names one. So each level that moved during
// the export is put back to its figure at the start.
#include <google/protobuf/struct.pb.h>

#include <cerrno>
#include <cstring>
#include <format>

#include "cli/import/count_pass.h"
#include "cli/output/text.h"
#include "cli/session.h"
#include "cli/stock_file/records.h"

namespace inventoryd::cli {
namespace {

struct ExportedLevel {
  LevelKey level;
  int64_t quantity;
  std::array<char, sizeof("YYYY-MM-DD")> expiry{};
  bool rewound = false;
};

struct Snapshot {
  Time time;
  std::deque<ExportedLevel> levels;  // sorted
  LevelKey::Store keys;
};

auto SortKey(const ExportedLevel& exported) {
  return std::tuple(exported.level.sku(), exported.level.warehouse(), exported.level.lot());
}

void ListLevels(const Session& session, const ExportOptions& options, Figure figure,
                Snapshot& snapshot) {
  api::ListStockRequest request;
  request.set_warehouse(options.warehouse);
  request.set_sku_prefix(options.prefix);
  Progress progress("Reading SKUs", 0);
  session.ForEachPage(&Client::Warehouse::ListStock, request, [&](const auto& page) {
    for (const api::Stock& stock : page.stocks()) {
      if (!stock.components().empty()) continue;  // A kit has no stock of its own.
      for (const api::Level& level : stock.levels()) {
        ExportedLevel exported{snapshot.keys.Add(stock.sku(), level.warehouse(), level.lot()),
                               FigureOf(level.quantities(), figure)};
        level.lot_expiry().copy(exported.expiry.data(), exported.expiry.size() - 1);
        snapshot.levels.push_back(exported);
      }
    }
    progress.Advance(page.stocks_size());
    return true;
  });
  std::ranges::sort(snapshot.levels, {}, SortKey);
}

// A level's first flow since the start tells what it held before.
void Rewind(const Session& session, Figure figure, Snapshot& snapshot) {
  api::ListFlowsRequest request;
  *request.mutable_start_time() = ToTimestamp(snapshot.time);
  api::ListFlowsRequest newest = request;
  newest.set_newest_first(true);
  newest.set_page_size(1);
  const auto last = session.Call(&Client::Warehouse::ListFlows, newest);
  if (last.flows().empty()) return;
  *request.mutable_end_time() = ToTimestamp(ToTime(last.flows(0).time()) + Duration(1));

  Progress progress("Reading flows", 0);
  session.ForEachPage(&Client::Warehouse::ListFlows, request, [&](const auto& page) {
    for (const api::Flow& flow : page.flows()) {
      const int64_t change = FigureOf(flow.delta(), figure);
      if (change == 0) continue;
      const std::tuple<std::string_view, std::string_view, std::string_view> key(
          flow.sku(), flow.warehouse(), flow.lot());
      const auto found = std::ranges::lower_bound(snapshot.levels, key, {}, SortKey);
      if (found == snapshot.levels.end() || SortKey(*found) != key || found->rewound) continue;
      found->quantity = FigureOf(flow.after(), figure) - change;
      found->rewound = true;
    }
    progress.Advance(page.flows_size());
    return true;
  });
}

// False, with errno set, if the file cannot be written.
bool WriteSnapshot(const Snapshot& snapshot, Figure figure, std::FILE* file) {
  const auto cell = [](std::string_view id) {
    return CsvCell(WriteId(HasControl(id) ? Printable(id) : id));
  };
  constexpr std::array kTitles = {"available", "quantity", "on_hand"};
  std::fputs(std::format("sku,warehouse,lot,lot_expiry,{},as_of,figure\n",
                         kTitles[std::to_underlying(figure)])
                 .c_str(),
             file);
  const std::string trailer = std::format("{},{}", FormatTime(snapshot.time, 6), NameOf(figure));
  for (const ExportedLevel& row : snapshot.levels) {
    // No count can be negative, and 0 would erase the shortfall. A blank leaves it alone.
    if (row.quantity < 0) {
      Warn(std::format("{} in {} has sold {} more than it has, so its quantity is left blank",
                       Quoted(row.level.sku()), Quoted(row.level.warehouse()), -row.quantity));
    }
    const std::string line =
        std::format("{},{},{},{},{},{}\n", cell(row.level.sku()), cell(row.level.warehouse()),
                    cell(row.level.lot()), row.expiry.data(),
                    row.quantity < 0 ? "" : std::to_string(row.quantity), trailer);
    std::fputs(line.c_str(), file);
  }
  return std::fflush(file) == 0 && std::ferror(file) == 0;
}

// The file is opened only when all figures are known, so a daemon's failure leaves it as it was.
bool WriteSnapshot(const Snapshot& snapshot, Figure figure, const std::string& path) {
  if (path == "-") return WriteSnapshot(snapshot, figure, stdout);
  const File file(std::fopen(path.c_str(), "wb"), std::fclose);
  if (!file) return false;
  // Without the mark, Excel reads the file in the local code page.
  std::fwrite(kByteOrderMark.data(), 1, kByteOrderMark.size(), file.get());
  return WriteSnapshot(snapshot, figure, file.get());
}

}  // namespace

ExitCode Export(const SessionOptions& connection, const ExportOptions& options) {
  if (connection.json && options.path == "-") {
    throw BadInput("export writes CSV: name a file for it, or use `stock --json`");
  }
  const Session session(connection, Session::Patience::kBulk);
  const Figure figure = options.figure.value_or(Figure::kUnsold);
  session.Connect();
  Snapshot snapshot{Now()};
  session.RequireFlush();
  ListLevels(session, options, figure, snapshot);
  Rewind(session, figure, snapshot);
  if (!WriteSnapshot(snapshot, figure, options.path)) {
    throw BadInput(std::format("cannot write {}: {}",
                               options.path == "-" ? "the output" : Printable(options.path),
                               std::strerror(errno)));
  }
  if (options.path == "-") return ExitCode::kOk;

  const std::string as_of = FormatTime(snapshot.time, 6);
  google::protobuf::Struct summary;
  SetCount(summary, "levels", std::ssize(snapshot.levels));
  Member(summary, "as_of").set_string_value(as_of);
  session.Show(summary, std::format("Exported {} to {}, as of {}.\n",
                                    Counted(std::ssize(snapshot.levels), "level"),
                                    Printable(options.path), as_of));
  return ExitCode::kOk;
}

}  // namespace inventoryd::cli
