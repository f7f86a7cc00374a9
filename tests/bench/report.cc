#include "bench/report.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace inventoryd::bench {
namespace {

using Cells = std::vector<std::string>;

// The target and whether it is met. A rate that needed calls to be repeated does not meet its own.
Cells Judge(const Figure& figure) {
  const std::string bound = absl::StrFormat("%g ", figure.target.bound);
  const auto verdict = [](bool met) { return met ? "met" : "**short**"; };
  switch (figure.target.kind) {
    case Target::Kind::kTimesBaseline:
      return {bound + "x U", verdict(figure.times_baseline >= figure.target.bound &&
                                     figure.refused_for_load.value_or(0) == 0)};
    case Target::Kind::kAtLeast:
      return {">= " + bound + figure.unit, verdict(figure.value >= figure.target.bound)};
    case Target::Kind::kAtMost:
      return {"<= " + bound + figure.unit, verdict(figure.value <= figure.target.bound)};
    case Target::Kind::kNone:
      break;
  }
  return {"", ""};
}

Cells CellsOf(const Figure& figure) {
  const Cells judgement = Judge(figure);
  Cells cells = {figure.name,
                 FormatNumber(figure.value) + " " + figure.unit,
                 figure.times_baseline ? FormatNumber(*figure.times_baseline) : "",
                 judgement[0],
                 judgement[1],
                 figure.refused_for_load ? std::to_string(*figure.refused_for_load) : ""};
  const Costs costs = figure.costs.value_or(Costs{});
  for (const double cost :
       {costs.daemon, costs.redis, costs.mysql, costs.generator, costs.daemon_peak_mb}) {
    cells.push_back(cost > 0 ? FormatNumber(cost) : "");
  }
  return cells;
}

std::string Markdown(std::vector<Cells> lines) {
  for (size_t column = 0; column < lines.front().size(); ++column) {
    size_t width = 0;
    for (const Cells& line : lines) width = std::max(width, line[column].size());
    for (Cells& line : lines) line[column].resize(width, ' ');
  }
  Cells rule;
  for (const std::string& title : lines.front()) rule.emplace_back(title.size(), '-');
  lines.insert(lines.begin() + 1, rule);
  std::string text;
  for (const Cells& line : lines) text += "| " + absl::StrJoin(line, " | ") + " |\n";
  return text;
}

const std::string& NameOfRow(const std::vector<Figure>& runs) { return runs.front().name; }

}  // namespace

void Report::Add(const Figure& figure) {
  const auto row = std::ranges::find(rows_, figure.name, NameOfRow);
  (row == rows_.end() ? rows_.emplace_back() : *row).push_back(figure);
}

Figure Report::Median(const std::string& name) const {
  const auto row = std::ranges::find(rows_, name, NameOfRow);
  if (row == rows_.end()) throw std::logic_error("no figure is named " + name);
  std::vector<Figure> runs = *row;
  std::ranges::sort(runs, {},
                    [](const Figure& run) { return std::pair(run.times_baseline, run.value); });
  return runs[(runs.size() - 1) / 2];
}

std::string Report::Table() const {
  std::vector<Cells> lines = {{"Workload", "Figure", "x U", "Target", "Result", "Refused",
                               "Daemon us", "Redis us", "MySQL us", "Generator us", "Peak MB"}};
  for (const auto& runs : rows_) lines.push_back(CellsOf(Median(NameOfRow(runs))));
  return Markdown(std::move(lines));
}

std::string FormatNumber(double value) {
  const double size = std::abs(value);
  if (size < 100) return absl::StrFormat("%.3g", std::round(value * 1000) / 1000);
  std::string digits = absl::StrFormat("%.0f", size);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return value < 0 ? "-" + digits : digits;
}

}  // namespace inventoryd::bench
