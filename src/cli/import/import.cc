// Imports a stock file as a count: read all of it, try all of it, and only then write.
#include <filesystem>
#include <format>
#include <future>

#include "cli/import/about_file.h"
#include "cli/import/report.h"
#include "cli/stock_file/rejects.h"

namespace inventoryd::cli {
namespace {

constexpr std::chrono::minutes kClockSkew(1);

// Nothing if neither a flag nor the file says when the figures were true.
std::optional<Time> StatedTime(const ImportOptions& options, const InputFile& input,
                               const StockFile& file) {
  if (options.as_of) return options.as_of;
  if (options.as_of_mtime) {
    if (!input.modified) throw BadInput("a pipe has no modification time; give --as-of a time");
    return input.modified;
  }
  if (file.stated_times.empty()) return std::nullopt;
  const auto& [text, line] = *file.stated_times.begin();
  if (file.stated_times.size() > 1) {
    throw BadInput(std::format(
        "lines {} and {} differ in as_of. Import each export alone, or give one time with --as-of",
        line, file.stated_times.rbegin()->second));
  }
  // Without its zone, a spreadsheet has been at it.
  const std::optional<Time> time = text.ends_with('Z') ? ParseTime(text) : std::nullopt;
  if (time) return time;
  throw BadInput(
      std::format("line {}: as_of {} is no time such as 2040-12-31T09:00:00Z. Give it with --as-of",
                  line, Quoted(text)));
}

std::string RejectsPath(const ImportOptions& options) {
  std::filesystem::path path = options.rejects;
  if (path.empty() && options.path == "-")
    throw BadInput("with standard input, --skip-bad needs --rejects FILE");
  if (path.empty())
    path = std::filesystem::path(options.path).replace_extension().concat("-rejects.csv");
  if (std::error_code ignored; std::filesystem::equivalent(path, options.path, ignored))
    throw BadInput("--rejects names the file that is being imported");
  return path;
}

ImportReport::Sample SampleOf(const std::vector<uint32_t>& rows, auto name) {
  return {std::ssize(rows), rows | std::views::take(Remarks::kMostKept) |
                                std::views::transform(name) | std::ranges::to<std::vector>()};
}

class StockImport {
 public:
  StockImport(const Session& session, const ImportOptions& options)
      : session_(session),
        options_(options),
        rejects_(options.skip_bad ? RejectsPath(options) : "") {
    AboutFile(options.path, [this] { Read(); });
  }

  ExitCode Run() {
    if (!Check()) return ShowProblems(file_.problems, file_.skipped, file_.zeroed, session_.json());
    if (!options_.dry_run) {
      WriteRejects();
      const int64_t problems = file_.problems.count();
      report_.tally = ApplyCounts(Plan(), report_.tally, report_.id);
      if (file_.problems.count() > problems) WriteRejects();
    }
    report_.ShowSummary(session_.json());
    return ExitCode::kOk;
  }

 private:
  void Read() {
    const Time began = Now();
    Progress progress("Reading", 0);
    input_ = OpenInput(options_.path);
    source_ = OpenSource(input_.file.get(), options_.read.source);
    ReadOptions read = options_.read;
    read.keeps_all_problems = options_.skip_bad;
    file_ = ReadStockFile(*source_, read, [&] { progress.Advance(1); });
    if (options_.figure) {
      file_.meaning.figure = *options_.figure;
      file_.meaning.or_figure.reset();
    }
    const std::optional<Time> stated = StatedTime(options_, input_, file_);
    has_stated_time_ = stated.has_value();
    report_.as_of = stated.value_or(began);
    if (report_.as_of > Now() + kClockSkew) {
      throw BadInput(std::format(
          "its time, {}, lies in the future; say when its figures were true with --as-of",
          FormatTime(report_.as_of)));
    }
  }

  CountPlan Plan() {
    CountPlan plan{session_, file_};
    *plan.settings.mutable_as_of() = ToTimestamp(report_.as_of);
    const std::string name = Printable(std::filesystem::path(options_.path).filename().string());
    plan.settings.set_note(options_.note.empty() ? std::format("import {}", Clip(name, 60))
                                                 : options_.note);
    plan.settings.set_create_missing(true);
    plan.settings.set_allow_similar(options_.allow_similar);
    plan.settings.set_allow_partial(options_.skip_bad);
    return plan;
  }

  // Whether it may go on.
  bool SettleProblems() {
    if (options_.skip_bad) file_.DropBadLevels();
    return options_.skip_bad || file_.problems.count() == 0;
  }

  bool Check() {
    if (!SettleProblems()) return false;
    session_.RequireFlush();
    warehouses_ = CheckWarehouses(session_, options_, file_);
    if (!SettleProblems()) return false;

    auto search = std::async(std::launch::async, [this] {
      return FindLeftOut(session_, file_, warehouses_, options_.full);
    });
    if (options_.full) AddLeftOut(search.get());
    report_.tally = TryCounts(Plan());
    if (!options_.full) left_out_ = search.get();
    if (!options_.allow_similar) {
      CheckNewSkus(session_, report_.tally.new_skus, file_);
      CheckNewLots(session_, report_.tally.new_lots, report_.tally.new_skus, warehouses_, file_);
    }
    const size_t rows = file_.rows.size();
    if (!SettleProblems()) return false;
    if (file_.rows.size() < rows) report_.tally = TryCounts(Plan());
    RequireAnswers(report_.tally);
    NoteWhatIsNew(report_.tally);
    return true;
  }

  void AddLeftOut(LeftOut found) {
    left_out_ = std::move(found);
    if (file_.line_without_level != 0) {
      throw BadInput(
          std::format("--full cannot tell which stock line {} means, and so might zero it. Mend "
                      "that line, or leave out --full.\nNothing was imported.",
                      file_.line_without_level));
    }
    RequirePlausible(left_out_, options_.max_zeroed);
    file_.rows.append_range(left_out_.rows);
    SortByLevel(file_.rows);
  }

  void RequireAnswers(const Tally& tally) const {
    if (const Tally::Finding& it = tally.figure_matters; it.rows > 0) {
      throw BadInput(std::format(
          "the file does not say what its quantities count, and that changes the result for {}, "
          "such as {}. "
          "If the quantities include those goods, pass --figure {}; if not, --figure {}.\nNothing "
          "was imported.",
          Counted(it.rows, "level"), it.example,
          NameOf(file_.meaning.or_figure.value_or(Figure::kOnHand)), NameOf(file_.meaning.figure)));
    }
    if (const Tally::Finding& it = tally.raised_after_sales; it.rows > 0 && !has_stated_time_) {
      throw BadInput(std::format(
          "the file would raise {} with sales since the last count, such as {}, and so could put "
          "sold goods "
          "on sale again. Say when its figures were true with --as-of TIME{}.\nNothing was "
          "imported.",
          Counted(it.rows, "level"), it.example,
          input_.modified
              ? std::format(", or pass --as-of mtime if that was when it was last changed, at {}",
                            FormatTime(*input_.modified))
              : ""));
    }
  }

  void NoteWhatIsNew(const Tally& tally) {
    report_.new_skus = SampleOf(
        tally.new_skus, [&](uint32_t it) { return std::string(file_.rows[it].level.sku()); });
    report_.new_lots =
        SampleOf(tally.new_lots, [&](uint32_t it) { return DescribeLevel(file_.rows[it].level); });
    report_.new_warehouses = {std::ssize(warehouses_.created), warehouses_.created};
  }

  void WriteRejects() {
    if (file_.problems.count() == 0) return;
    const Meaning& meaning = file_.meaning;
    cli::WriteRejects(*source_, file_, report_.as_of,
                      meaning.or_figure ? std::nullopt : std::optional(meaning.figure), rejects_);
    report_.rejects = rejects_;
  }

  const Session& session_;
  const ImportOptions& options_;
  const std::string rejects_;
  InputFile input_{{nullptr, std::fclose}};
  std::unique_ptr<Source> source_;
  StockFile file_;
  bool has_stated_time_ = false;
  FileWarehouses warehouses_;
  LeftOut left_out_;
  ImportReport report_{.file = file_, .options = options_, .left_out = &left_out_};
};

}  // namespace

ExitCode Import(const SessionOptions& connection, const ImportOptions& options) {
  if (!options.undo.empty()) return UndoImport(connection, options);
  if (options.path.empty())
    throw BadInput("name a file to import, or an import with --undo; see --help");
  const Session session(connection, Session::Patience::kBulk);
  return StockImport(session, options).Run();
}

}  // namespace inventoryd::cli
