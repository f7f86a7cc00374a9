// What an import tells people and scripts.
#pragma once

#include "cli/import/count_pass.h"
#include "cli/import/left_out.h"

namespace inventoryd::cli {

struct ImportReport {
  // The first few of some names.
  struct Sample {
    int64_t count = 0;
    std::vector<std::string> first;
  };

  const StockFile& file;
  const ImportOptions& options;
  Time as_of;
  std::optional<ImportId> id;  // once it has written
  Tally tally;
  Sample new_skus;
  Sample new_lots;
  Sample new_warehouses;
  const LeftOut* left_out = nullptr;
  std::string rejects;  // the path, if it has been written

  void ShowSummary(bool json) const;
};

// "tea@osaka lot T1"
std::string DescribeLevel(const LevelKey& level);
std::string DescribeColumns(const Layout& layout);
// As "Skipped 2 rows:" and a line for each. Empty if there are none.
std::string DescribeRemarks(std::string_view verb, const Remarks& remarks,
                            std::string_view noun = "row");
void AddRemarks(google::protobuf::Struct& object, const std::string& name, const Remarks& remarks);
// For a file of which nothing was imported.
ExitCode ShowProblems(const Remarks& problems, const Remarks& skipped, const Remarks& zeroed,
                      bool json);

}  // namespace inventoryd::cli
