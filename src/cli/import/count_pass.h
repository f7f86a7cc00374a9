// One pass over a stock file's rows as counts, for real or as a dry run.
#pragma once

#include "cli/import/import_id.h"
#include "cli/session.h"

namespace inventoryd::cli {

struct Change {
  int64_t size() const { return std::abs(after - before) + std::abs(set_aside); }

  StockRow row;
  int64_t before;
  int64_t after;
  int64_t set_aside;
};

// What counting a file's levels did, or would do.
struct Tally {
  static constexpr size_t kMostChanges = 100;

  // The rows for which something holds, and the first of them in the file.
  struct Finding {
    void Add(const StockRow& row, const std::string& what);
    int64_t rows = 0;
    int32_t line = 0;
    std::string example;
  };

  int64_t changed = 0;
  int64_t unchanged = 0;
  int64_t superseded = 0;  // by a later count
  int64_t zeroed = 0;      // of the changed ones, those that the file leaves out
  std::vector<Change> largest;

  // Only a dry run finds these.
  std::vector<uint32_t> new_skus;  // the index of the first row of each
  std::vector<uint32_t> new_lots;
  std::vector<bool> is_right;  // by row: the daemon will pass over it
  Finding figure_matters;      // The other figure that the title allows would give another result.
  Finding raised_after_sales;
};

struct CountPlan {
  const Session& session;
  StockFile& file;             // refused rows are added to its problems
  api::CountRequest settings;  // a request without id or lines
};

Tally TryCounts(const CountPlan& plan);
// `began` gets the id before anything is written.
Tally ApplyCounts(const CountPlan& plan, const Tally& trial, std::optional<ImportId>& began);

void SetFigure(api::CountLine& line, Figure figure, int64_t quantity);

// By the books.
int64_t FigureOf(const api::Quantities& has, Figure figure);

}  // namespace inventoryd::cli
