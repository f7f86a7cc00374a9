#include "cli/stock_file/columns.h"

#include <algorithm>
#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"
#include "cli/stock_file/cells.h"
#include "cli/stock_file/titles.h"

namespace inventoryd::cli {
namespace {

constexpr size_t kHeaderWithinRows = 100;

using Titles = std::vector<std::string>;
using Columns = std::vector<size_t>;

Columns ColumnsWhere(const Titles& titles, auto matches) {
  Columns columns;
  for (size_t i = 0; i < titles.size(); ++i) {
    if (matches(titles[i])) columns.push_back(i);
  }
  return columns;
}

Columns NamedColumns(const Titles& titles, std::string_view name) {
  Columns found = ColumnsWhere(titles, [&](const auto& title) { return title == name; });
  const bool has_sign = name.starts_with('#');
  if (const auto number = ParseNumber(name.substr(has_sign ? 1 : 0))) {
    if (has_sign) found.clear();
    if (*number >= 1 && *number <= std::ssize(titles) && !std::ranges::contains(found, *number - 1))
      found.push_back(*number - 1);
    return found;
  }
  if (!found.empty()) return found;
  const std::string key = TitleKey(name);
  found = ColumnsWhere(titles,
                       [&](const auto& title) { return !key.empty() && TitleKey(title) == key; });
  if (!found.empty()) return found;
  return ColumnsWhere(titles, [&](const auto& title) { return HasTitle(title, " " + key + " "); });
}

// Shopify's export of available stock has a column for each location, after those of the product.
Columns ShopifyLocations(const Titles& titles) {
  const auto titled = [&](std::string_view key) {
    return std::ranges::find(titles, key, TitleKey);
  };
  if (titled("handle") == titles.end() || titled("location") != titles.end()) return {};
  Columns locations;
  for (size_t column = titled("coo") - titles.begin() + 1; column < titles.size(); ++column) {
    if (!titles[column].empty() && !HasTitle(titles[column], " asof figure importproblem "))
      locations.push_back(column);
  }
  return locations;
}

// A row that may be the header.
class Candidate {
 public:
  Candidate(const Record& record, Source::Table table, std::span<const Field> fields,
            const LayoutOptions& options)
      : table_(std::move(table)), line_(record.line), fields_(fields), options_(&options) {
    for (const std::string& cell : record.cells)
      titles_.emplace_back(options.no_header ? "" : Trim(cell));
    // A column that a flag names is not also guessed for another field.
    Columns taken;
    for (const std::string& name : options.ignored) taken.append_range(NamedColumns(titles_, name));
    for (const Field field : fields) {
      const std::string& name = options.columns[field];
      if (!name.empty() && name != "none")
        taken.append_range(found_[field] = NamedColumns(titles_, name));
    }
    locations_ = options.locations.empty() ? ShopifyLocations(titles_) : NamedLocations();
    const bool names_quantity = !options.columns[kQuantity].empty();
    std::erase_if(locations_, [&](size_t column) {
      return !names_quantity && std::ranges::contains(taken, column);
    });
    taken.append_range(locations_);
    if (names_quantity) locations_.clear();
    for (const Field field : fields) {
      if (options.columns[field].empty() && IsWanted(field))
        found_[field] = BestFitting(field, taken);
    }
    // Of Shopify's two, the new figure stands in for the current one where it is filled in.
    if (Columns& both = found_[kQuantity]; both.size() == 2 &&
                                           TitleKey(titles_[both[0]]) == "onhandcurrent" &&
                                           TitleKey(titles_[both[1]]) == "onhandnew") {
      both.pop_back();
    }
  }

  bool IsComplete() const {
    return std::ranges::none_of(
        fields_, [&](Field it) { return IsRequired(it) && IsWanted(it) && found_[it].empty(); });
  }
  // More is better. A title above the table may well hold one usual word, but rarely two.
  auto Merit() const {
    return std::tuple(IsComplete(), std::ranges::count_if(found_, std::not_fn(&Columns::empty)),
                      titles_.size());
  }
  const std::string& sheet() const { return table_.sheet; }

  // Throws a Failure.
  Layout Settle() const {
    Layout layout{table_, options_->no_header ? 0 : line_, titles_};
    for (const std::string& range : options_->locations) {
      for (const std::string& name : EndsOf(range)) RequireOne(name, "--location-column");
    }
    layout.locations = locations_;
    std::vector<bool> is_used(titles_.size());
    for (const size_t column : locations_) is_used[column] = true;
    for (const Field field : fields_) {
      const std::optional<size_t> column = layout.columns[field] = Choose(field);
      if (column && is_used[*column])
        throw BadInput(
            std::format("{} names column {}, which is already in use", FlagOf(field), *column + 1));
      if (column) is_used[*column] = true;
    }
    for (const std::string& name : options_->ignored) {
      RequireOne(name, "--ignore-column");
      is_used[NamedColumns(titles_, name)[0]] = true;
    }
    for (size_t column = 0; column < titles_.size(); ++column) {
      if (!is_used[column]) layout.unused.push_back(column);
    }
    return layout;
  }

 private:
  bool IsWanted(Field field) const {
    const bool has_locations = !locations_.empty() || !options_->locations.empty();
    return !has_locations || (field != kQuantity && field != kWarehouse);
  }

  std::vector<std::string> EndsOf(const std::string& range) const {
    const size_t dots = range.find("..");
    if (dots == std::string::npos) return {range, range};
    const std::string last = range.substr(dots + 2);
    return {range.substr(0, dots), last.empty() ? std::format("#{}", titles_.size()) : last};
  }

  Columns NamedLocations() const {
    Columns locations;
    for (const std::string& range : options_->locations) {
      const std::vector<std::string> ends = EndsOf(range);
      const Columns first = NamedColumns(titles_, ends[0]);
      const Columns last = NamedColumns(titles_, ends[1]);
      if (first.empty() || last.empty()) continue;
      for (size_t column = std::min(first[0], last[0]); column <= std::max(first[0], last[0]);
           ++column) {
        if (!titles_[column].empty() && !HasTitle(titles_[column], " asof figure importproblem ") &&
            !IsTotalLabel(titles_[column]) && !std::ranges::contains(locations, column))
          locations.push_back(column);
      }
    }
    return locations;
  }

  Columns BestFitting(Field field, const Columns& taken) const {
    Columns best;
    int best_fit = kNoFit - 1;
    for (size_t column = 0; column < titles_.size(); ++column) {
      const int fit = titles_[column].empty() ? kNoFit : FitOf(titles_[column], field);
      if (fit > best_fit || std::ranges::contains(taken, column)) continue;
      if (std::exchange(best_fit, fit) > fit) best.clear();
      best.push_back(column);
    }
    return best;
  }

  std::string List(const Columns& columns) const {
    constexpr size_t kMostListed = 60;
    std::string list;
    for (const size_t column : columns | std::views::take(kMostListed))
      list += std::format("\n  {:>3}  {}", std::format("#{}", column + 1), Quoted(titles_[column]));
    return list;
  }
  std::string ListAll() const {
    return List(ColumnsWhere(titles_, [](const auto&) { return true; }));
  }

  void RequireOne(const std::string& name, std::string_view flag) const {
    const Columns found = NamedColumns(titles_, name);
    if (found.size() == 1) return;
    throw BadInput(std::format("line {}: {} {} names {}. Give a title, or a number such as '#1':{}",
                               line_, flag, Quoted(name),
                               found.empty() ? "no column" : "several columns",
                               found.empty() ? ListAll() : List(found)));
  }

  std::optional<size_t> Choose(Field field) const {
    const Columns& found = found_[field];
    const std::string& name = options_->columns[field];
    if (!IsWanted(field) && !found.empty())
      throw BadInput(std::format("{} does not go with a column for each location", FlagOf(field)));
    if (found.size() == 1) return found[0];
    if (found.size() > 1) {
      throw BadInput(
          std::format("line {}: several columns could be the {}. Pick one with {}, by its title or "
                      "by its number, as in '#{}':{}",
                      line_, NameOf(field), FlagOf(field), found[0] + 1, List(found)));
    }
    if (!IsWanted(field) || (!IsRequired(field) && (name.empty() || name == "none")))
      return std::nullopt;
    if (options_->no_header)
      throw BadInput(std::format("with --no-header, {} takes a number from 1 to {}", FlagOf(field),
                                 titles_.size()));
    const bool may_be_wide =
        field == kQuantity && name.empty() && std::ranges::contains(fields_, kBin);
    throw BadInput(std::format(
        "line {}: no column {}. Pick one with {}, by its title or number (and add --no-header if "
        "this line is data){}:{}",
        line_,
        name.empty() ? std::format("has a usual title for the {}", NameOf(field))
                     : "is called " + Quoted(name),
        FlagOf(field),
        may_be_wide
            ? ". If each location has a column, name those with --location-column, as in '#3..'"
            : "",
        ListAll()));
  }

  Source::Table table_;
  int64_t line_;
  std::span<const Field> fields_;
  const LayoutOptions* options_;
  Titles titles_;
  PerField<Columns> found_;
  Columns locations_;
};

}  // namespace

std::string Layout::Describe(size_t column) const {
  const std::string& title = titles[column];
  return !title.empty() && NamedColumns(titles, title).size() == 1
             ? Quoted(title)
             : std::format("'#{}'", column + 1);
}

std::optional<size_t> Layout::Unused(std::string_view usual_titles) const {
  const auto found =
      std::ranges::find_if(unused, [&](size_t it) { return HasTitle(titles[it], usual_titles); });
  return found != unused.end() ? std::optional(*found) : std::nullopt;
}

bool Layout::IsData(const Record& record) const {
  const auto repeats_title = [&](std::optional<size_t> column) {
    return !column || Trim(record.Cell(*column)) == titles[*column];
  };
  return record.line > header_line && record.HasText() &&
         (header_line == 0 || !std::ranges::all_of(columns, repeats_title) ||
          !std::ranges::all_of(locations, repeats_title));
}

bool Layout::IsTotal(const Record& record) const {
  for (const Field field : {kSku, kWarehouse, kLot}) {
    const std::string_view cell = Cell(record, field);
    if (!Trim(cell).empty() && !IsTotalLabel(cell)) return false;
  }
  return std::ranges::any_of(record.cells, IsTotalLabel);
}

// An unquoted 1,200 is two cells, and pushes the rest of its row to the right.
std::optional<std::string> Layout::SpillOf(const Record& record) const {
  if (record.cells.size() <= titles.size() || !table.sheet.empty()) return std::nullopt;
  const std::string& next = record.cells[columns[kQuantity].value_or(0) + 1];
  if (!record.HasText(titles.size()) &&
      (table.separator != ',' || next.size() != 3 || !IsDigits(next)))
    return std::nullopt;
  return std::format(
      "{} cells, where the table has {} columns; put quotes round a cell with {} in it",
      record.cells.size(), titles.size(), Quoted({&table.separator, 1}));
}

Layout FindLayout(Source& source, std::span<const Field> fields, const LayoutOptions& options) {
  std::optional<Candidate> best;
  std::optional<Failure> unreadable;
  std::vector<std::string> fitting_sheets;
  for (const Source::Table& table : source.Tables()) {
    size_t rows = 0;
    try {
      source.Read(table, [&](const Record& record) {
        if (!record.HasText()) return record.line < kMostFileLines;
        const Candidate row(record, table, fields, options);
        if (!best || row.Merit() > best->Merit()) best = row;
        if (row.IsComplete() && !row.sheet().empty()) fitting_sheets.push_back(row.sheet());
        return !row.IsComplete() && ++rows < kHeaderWithinRows;
      });
    } catch (const Failure& failure) {
      if (!table.sheet.empty()) throw;
      // Quotes look broken under a wrong separator. If they are, reading the rows will say so.
      if (!unreadable) unreadable = failure;
    }
  }
  if (fitting_sheets.size() > 1)
    throw BadInput("several sheets hold such a table. Pick one with --sheet: " +
                   SomeOf(fitting_sheets, Quoted));
  if (!best) throw unreadable.value_or(BadInput("the file is empty"));
  return best->Settle();
}

void ReadRecords(Source& source, const Layout& layout,
                 const std::function<void(const Record&)>& visit) {
  const auto merged = source.Read(layout.table, [&](const Record& record) {
    if (record.line > kMostFileLines)
      throw BadInput(std::format("a file may have at most {} lines", Grouped(kMostFileLines)));
    if (layout.IsData(record)) visit(record);
    return true;
  });
  for (const Source::MergedCells& cells : merged) {
    if (cells.last_line > layout.header_line + 1 &&
        std::ranges::contains(layout.columns, cells.column)) {
      throw BadInput(
          std::format("the cells {} are merged, so only the first has a value. Unmerge them, and "
                      "fill in each row",
                      Printable(cells.name)));
    }
  }
}

}  // namespace inventoryd::cli
