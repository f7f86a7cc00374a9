// Imports a stock file as a count: read all of it, try all of it, and only then write.
#include <sys/stat.h>
#include <xxhash.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <format>
#include <future>
#include <mutex>

#include "cli/commands/import_checks.h"
#include "cli/commands/import_report.h"
#include "cli/output/text.h"
#include "cli/session.h"

namespace inventoryd::cli {
namespace {

constexpr int kRequestsInFlight = 3;
constexpr size_t kMostListedChanges = 100;

// The rows of one request.
struct Chunk {
  size_t begin;
  size_t end;
};

// A SKU's rows stay together if they fit, and failing that those of each warehouse: the daemon
// takes a line without a lot beside lots only from a request that names one of them.
std::vector<Chunk> SplitIntoChunks(const std::deque<StockRow>& rows) {
  std::vector<Chunk> chunks;
  for (size_t begin = 0; begin < rows.size(); begin = chunks.back().end) {
    size_t end = std::min(begin + kMostLines, rows.size());
    for (const auto same : {SameSku, SameSkuAndWarehouse}) {
      size_t cut = end;
      while (cut > begin && cut < rows.size() && same(rows[cut - 1].level, rows[cut].level)) --cut;
      if (cut > begin) {
        end = cut;
        break;
      }
    }
    chunks.push_back({begin, end});
  }
  return chunks;
}

// One pass over all rows, for real or as a dry run.
class CountPass {
 public:
  // `settings` is a request without lines.
  CountPass(const Session& session, StockFile& file, api::CountRequest settings, Figure figure)
      : session_(session),
        file_(file),
        settings_(std::move(settings)),
        figure_(figure),
        chunks_(SplitIntoChunks(file.rows)),
        progress_(settings_.dry_run() ? "Checking" : "Importing", std::ssize(file.rows)) {}

  Tally Run() {
    std::vector<std::future<void>> workers(kRequestsInFlight);
    for (auto& worker : workers) worker = std::async(std::launch::async, [this] { Work(); });
    for (auto& worker : workers) worker.wait();
    try {
      for (auto& worker : workers) worker.get();
    } catch (const Failure& failure) {
      if (settings_.dry_run()) {
        throw failure.WithMessage(std::format("{}\nNothing was imported.", failure.what()));
      }
      throw failure.WithMessage(std::format(
          "{}\nStopped after {} of {}. To finish, run it again with --as-of {}; no level is "
          "counted twice.",
          failure.what(), Grouped(counted_), Counted(std::ssize(file_.rows), "level"),
          FormatTime(ToTime(settings_.as_of()), 6)));
    }
    return std::move(tally_);
  }

 private:
  void Work() {
    try {
      for (size_t next = next_++; next < chunks_.size(); next = next_++) {
        Record(chunks_[next], session_.Call(&Client::Warehouse::Count, RequestFor(chunks_[next])));
      }
    } catch (...) {
      next_ = chunks_.size();
      throw;
    }
  }

  api::CountRequest RequestFor(Chunk chunk) const {
    api::CountRequest request = settings_;
    for (size_t i = chunk.begin; i < chunk.end; ++i) {
      const StockRow& row = file_.rows[i];
      api::CountLine& line = *request.add_lines();
      line.set_sku(std::string(row.level.sku()));
      line.set_warehouse(std::string(row.level.warehouse()));
      line.set_lot(std::string(row.level.lot()));
      if (row.expiry) line.set_lot_expiry(IsoDate(*row.expiry));
      figure_ == Figure::kOnHand ? line.set_on_hand(row.quantity) : line.set_unsold(row.quantity);
    }
    // The id comes from all that the request says: the same request is a repeat, in any run, and
    // no other can be refused for reusing its id.
    const std::string content = request.SerializeAsString();
    const XXH128_hash_t hash = XXH3_128bits(content.data(), content.size());
    request.set_request_id(std::format("import-{:016x}{:016x}", hash.high64, hash.low64));
    return request;
  }

  void Record(Chunk chunk, const api::CountResponse& response) {
    const auto size = static_cast<int>(chunk.end - chunk.begin);
    if (!response.replayed() && response.results_size() != size) {
      throw std::runtime_error("the daemon did not answer every line of a count");
    }
    const std::lock_guard lock(mutex_);
    if (response.replayed()) {
      tally_.already_imported += size;
    } else {
      for (int i = 0; i < size; ++i) Record(chunk.begin + i, response.results(i));
    }
    counted_ += size;
    progress_.Advance(size);
  }

  void Record(size_t index, const api::CountResult& result) {
    const StockRow& row = file_.rows[index];
    if (result.has_refusal()) {
      constexpr std::string_view kField = "set allow_similar";
      std::string problem = Printable(result.refusal().message());
      if (const size_t at = problem.rfind(kField); at != std::string::npos)
        problem.replace(at, kField.size(), "pass --allow-similar");
      return file_.problems.Add(row.line, problem);
    }
    // In a dry run, each request that names a new SKU would be the one to create it.
    if (result.created_sku() && (index == 0 || !SameSku(file_.rows[index - 1].level, row.level))) {
      tally_.new_skus.push_back(static_cast<uint32_t>(index));
    }
    if (result.superseded()) {
      ++tally_.superseded;
    } else if (result.before() == result.after()) {
      ++tally_.unchanged;
    } else {
      ++tally_.changed;
      if (!settings_.dry_run()) return;
      auto& changes = tally_.first_changes;
      changes[index] = {result.before(), result.after()};
      if (changes.size() > kMostListedChanges) changes.erase(std::prev(changes.end()));
    }
  }

  const Session& session_;
  StockFile& file_;
  const api::CountRequest settings_;
  const Figure figure_;
  const std::vector<Chunk> chunks_;
  std::atomic<size_t> next_ = 0;

  std::mutex mutex_;  // for what follows, and the file's problems
  Progress progress_;
  Tally tally_;
  int64_t counted_ = 0;
};

struct DatedFile {
  StockFile file;
  Time as_of;
};

Time ModificationTime(std::FILE* file) {
  struct stat facts{};
  if (fstat(fileno(file), &facts) != 0) throw BadInput(std::strerror(errno));
  if (S_ISDIR(facts.st_mode)) throw BadInput("this is a folder");
  if (!S_ISREG(facts.st_mode)) {
    throw BadInput("a pipe has no modification time; say when its figures were true with --as-of");
  }
  return Time(std::chrono::seconds(facts.st_mtim.tv_sec) +
              std::chrono::floor<Duration>(std::chrono::nanoseconds(facts.st_mtim.tv_nsec)));
}

DatedFile ReadDatedFile(const ImportOptions& options) {
  const Progress progress("Reading", 0);
  const bool named = options.path != "-";
  try {
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(
        named ? std::fopen(options.path.c_str(), "rb") : nullptr, std::fclose);
    if (named && !opened) throw BadInput(std::strerror(errno));
    std::FILE* input = named ? opened.get() : stdin;
    const Time as_of = options.as_of ? *options.as_of : ModificationTime(input);
    if (as_of > Now() + std::chrono::minutes(1)) {
      throw BadInput(
          std::format("its time, {}, lies in the future; say when its figures were "
                      "true with --as-of",
                      FormatTime(as_of)));
    }
    return {ReadStockFile(input, options.read), as_of};
  } catch (const Failure& failure) {
    throw failure.WithMessage(
        std::format("{}: {}", named ? Printable(options.path) : "standard input", failure.what()));
  }
}

api::CountRequest CountSettings(const ImportOptions& options, Time as_of, bool dry_run) {
  api::CountRequest settings;
  *settings.mutable_as_of() = ToTimestamp(as_of);
  const std::string name = Printable(std::filesystem::path(options.path).filename().string());
  settings.set_note(options.note.empty() ? std::format("import {}", Clip(name, 60)) : options.note);
  settings.set_create_missing(true);
  settings.set_allow_similar(options.allow_similar);
  settings.set_dry_run(dry_run);
  // A real request is all or nothing, so that one that fails can be sent again under its id.
  settings.set_allow_partial(dry_run);
  return settings;
}

}  // namespace

ExitCode Import(const SessionOptions& connection, const ImportOptions& options) {
  const Session session(connection, Session::Patience::kBulk);
  DatedFile dated = ReadDatedFile(options);
  StockFile& file = dated.file;
  ImportReport report{file, options.figure.value_or(file.layout.figure), dated.as_of,
                      options.dry_run};
  const auto sound = [&] { return file.problems.count() == 0; };
  const auto count = [&](bool dry_run) {
    return CountPass(session, file, CountSettings(options, dated.as_of, dry_run), report.figure)
        .Run();
  };

  if (sound()) {
    session.RequireFlush();
    report.new_warehouses = CheckWarehouses(session, options, file);
  }
  if (sound() && !options.allow_similar) CheckNewLots(session, report.new_warehouses, file);
  if (sound()) {
    report.tally = count(/*dry_run=*/true);
    if (!options.allow_similar) CheckNewSkus(session, report.tally.new_skus, file);
  }
  if (sound() && !options.dry_run) {
    // The check knows best which SKUs are new, since a retried request comes back as a repeat.
    std::vector<uint32_t> new_skus = std::move(report.tally.new_skus);
    report.tally = count(/*dry_run=*/false);
    report.tally.new_skus = std::move(new_skus);
  }
  report.Show(session.json());
  return sound() ? ExitCode::kOk : ExitCode::kBadInput;
}

}  // namespace inventoryd::cli
