#include "cli/import/count_pass.h"

#include <absl/strings/str_replace.h>

#include <format>
#include <mutex>

#include "cli/import/in_parallel.h"
#include "cli/output/text.h"

namespace inventoryd::cli {
namespace {

constexpr int kRequestsInFlight = 3;
// Orders wait while the daemon plans a request that writes.
constexpr size_t kWrittenAtOnce = 500;

// The rows of one request.
struct Chunk {
  size_t begin;
  size_t end;
};

// The first requests of an import write on every level, if only its time.
size_t FurthestEnd(size_t begin, size_t rows, size_t chunks_before, const Tally* trial) {
  const size_t end = std::min(begin + kMostLines, rows);
  for (size_t index = begin, written = 0; trial != nullptr && index < end; ++index) {
    const bool writes = chunks_before < kRequestsInFlight || !trial->is_right[index];
    if (writes && ++written > kWrittenAtOnce) return index;
  }
  return end;
}

// A SKU's rows stay together if they fit, and failing that those of each warehouse: the daemon
// takes a line without a lot beside lots only from a request that names one of them.
std::vector<Chunk> SplitIntoChunks(const std::deque<StockRow>& rows, const Tally* trial) {
  std::vector<Chunk> chunks;
  for (size_t begin = 0; begin < rows.size(); begin = chunks.back().end) {
    size_t end = FurthestEnd(begin, rows.size(), chunks.size(), trial);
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

void FillLine(const StockFile& file, const StockRow& row, api::CountLine& line) {
  *line.mutable_sku() = row.level.sku();
  *line.mutable_warehouse() = row.level.warehouse();
  if (!row.level.lot().empty()) *line.mutable_lot() = row.level.lot();
  if (row.expiry) line.set_lot_expiry(IsoDate(*row.expiry));
  const Meaning& meaning = file.meaning;
  const Figure figure = row.off_sale ? Figure::kAvailable : meaning.figure;
  cli::SetFigure(line, figure, row.quantity);
  if (figure != Figure::kOnHand) return;
  const auto found = file.states.find(row.line);
  const StockStates states = found != file.states.end() ? found->second : StockStates();
  if (meaning.set_aside) line.set_set_aside(std::min(states.set_aside, row.quantity));
  line.set_committed(std::min(states.committed, row.quantity));
}

class CountPass {
 public:
  // Without the tally of a trial, it is one.
  CountPass(const CountPlan& plan, const Tally* trial)
      : plan_(plan),
        file_(plan.file),
        dry_run_(trial == nullptr),
        chunks_(SplitIntoChunks(file_.rows, trial)),
        id_(ImportId::New(Covers(file_.meaning), chunks_.size())),
        progress_(dry_run_ ? "Checking" : "Importing", std::ssize(file_.rows)) {
    tally_.is_right.resize(file_.rows.size());
  }

  const ImportId& id() const { return id_; }
  int64_t counted() const { return counted_; }

  Tally Run() {
    InParallel(chunks_.size(), kRequestsInFlight, [this](size_t number) {
      google::protobuf::Arena arena;
      Record(chunks_[number],
             plan_.session.Call(&Client::Warehouse::Count, RequestFor(number, arena)));
    });
    KeepLargest();
    std::ranges::sort(tally_.new_skus);
    std::ranges::sort(tally_.new_lots);
    return std::move(tally_);
  }

 private:
  static Coverage Covers(const Meaning& meaning) {
    return meaning.figure == Figure::kOnHand && meaning.committed
               ? Coverage::kNone
               : CoverageOf(meaning.figure, meaning.or_figure);
  }

  const api::CountRequest& RequestFor(size_t number, google::protobuf::Arena& arena) const {
    auto& request = *api::CountRequest::default_instance().New(&arena);
    request = plan_.settings;
    request.set_request_id(id_.OfRequest(number));
    request.set_dry_run(dry_run_);
    if (dry_run_) request.set_allow_partial(true);
    for (size_t i = chunks_[number].begin; i < chunks_[number].end; ++i)
      FillLine(file_, file_.rows[i], *request.add_lines());
    return request;
  }

  void Record(Chunk chunk, const api::CountResponse& response) {
    const auto size = static_cast<int>(chunk.end - chunk.begin);
    if (response.results_size() != size)
      throw std::runtime_error("the daemon did not answer every line of a count");
    const std::lock_guard lock(mutex_);
    for (int i = 0; i < size; ++i)
      Record(static_cast<uint32_t>(chunk.begin + i), response.results(i));
    counted_ += size;
    progress_.Advance(size);
  }

  void Record(uint32_t index, const api::CountResult& result) {
    const StockRow& row = file_.rows[index];
    if (result.has_refusal()) {
      return file_.problems.Add(
          row.line, absl::StrReplaceAll(Printable(result.refusal().message()),
                                        {{"set allow_similar", "pass --allow-similar"}}));
    }
    // In a dry run, each request that names a new SKU would be the one to create it.
    if (result.created_sku() && (index == 0 || !SameSku(file_.rows[index - 1].level, row.level)))
      tally_.new_skus.push_back(index);
    if (result.created_lot()) tally_.new_lots.push_back(index);
    if (result.superseded()) {
      ++tally_.superseded;
      return;
    }
    if (result.has_then()) WeighDoubt(row, result.then());
    if (result.sold_since_count() && result.after() - result.set_aside_change() > result.before()) {
      tally_.raised_after_sales.Add(row,
                                    std::format("from {} to {}", result.before(), result.after()));
    }
    const Change change{row, result.before(), result.after(), result.set_aside_change()};
    ++(change.size() == 0 ? tally_.unchanged : tally_.changed);
    tally_.is_right[index] = change.size() == 0 && !result.sold_since_count() &&
                             !result.created_sku() && !result.created_lot();
    if (change.size() == 0) return;
    tally_.zeroed += row.line == 0 ? 1 : 0;
    if (change.size() >= least_listed_) tally_.largest.push_back(change);
    if (tally_.largest.size() > 2 * Tally::kMostChanges) KeepLargest();
  }

  void WeighDoubt(const StockRow& row, const api::Quantities& then) {
    const std::optional<Figure> other = file_.meaning.or_figure;
    if (!other) return;
    const int64_t between = FigureOf(then, *other) - FigureOf(then, file_.meaning.figure);
    if (between == 0) return;
    tally_.figure_matters.Add(
        row,
        std::format("{} {}", between,
                    *other == Figure::kUnsold ? "held" : "sold and not shipped, or set aside"));
  }

  void KeepLargest() {
    auto& changes = tally_.largest;
    std::ranges::sort(changes, {},
                      [](const Change& it) { return std::pair(-it.size(), it.row.level.text()); });
    if (changes.size() <= Tally::kMostChanges) return;
    changes.resize(Tally::kMostChanges);
    least_listed_ = changes.back().size() + 1;
  }

  const CountPlan& plan_;
  StockFile& file_;
  const bool dry_run_;
  const std::vector<Chunk> chunks_;
  const ImportId id_;

  std::mutex mutex_;  // for what follows, and the file's problems
  Progress progress_;
  Tally tally_;
  int64_t least_listed_ = 0;
  int64_t counted_ = 0;
};

}  // namespace

void Tally::Finding::Add(const StockRow& row, const std::string& what) {
  if (rows++ > 0 && (row.line == 0 || (line != 0 && line <= row.line))) return;
  line = row.line;
  example = std::format("{}{} ({})", Quoted(row.level.sku()),
                        line == 0 ? "" : std::format(" on line {}", line), what);
}

void SetFigure(api::CountLine& line, Figure figure, int64_t quantity) {
  if (figure == Figure::kAvailable) return line.set_available(quantity);
  figure == Figure::kUnsold ? line.set_unsold(quantity) : line.set_on_hand(quantity);
}

int64_t FigureOf(const api::Quantities& has, Figure figure) {
  return has.available() - has.shortfall() + (figure != Figure::kAvailable ? has.frozen() : 0) +
         (figure == Figure::kOnHand ? has.unshipped() + has.set_aside() : 0);
}

Tally TryCounts(const CountPlan& plan) {
  try {
    return CountPass(plan, /*trial=*/nullptr).Run();
  } catch (const Failure& failure) {
    throw failure.WithMessage(std::format("{}\nNothing was imported.", failure.what()));
  }
}

Tally ApplyCounts(const CountPlan& plan, const Tally& trial, std::optional<ImportId>& began) {
  const std::string as_of = FormatTime(ToTime(plan.settings.as_of()), 6);
  CountPass pass(plan, &trial);
  began = pass.id();
  // For whoever interrupts it.
  if (pass.id().requests > 1)
    Warn(std::format("import {} begins, as of {}", pass.id().Text(), as_of));
  try {
    return pass.Run();
  } catch (const Failure& failure) {
    throw failure.WithMessage(std::format(
        "{}\nStopped after {} of {}. To finish, run it again with --as-of {}; no level is counted "
        "twice. To take it back, run `inventoryctl import --undo {}`.",
        failure.what(), Grouped(pass.counted()), Counted(std::ssize(plan.file.rows), "level"),
        as_of, pass.id().Text()));
  }
}

}  // namespace inventoryd::cli
