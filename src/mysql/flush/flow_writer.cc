#include "mysql/flush/flow_writer.h"

namespace inventoryd {
namespace {

constexpr size_t kLevelCell = 3;
constexpr size_t kAmountsCell = kFlowColumns.size() - 1;
constexpr auto kRunColumns =
    std::to_array<Column>({{"reference_crc", Column::kFixed}, {"first_flow", Column::kFixed}});
constexpr auto kCountColumns = std::to_array<Column>({{"level", Column::kFixed},
                                                      {"flow_id", Column::kFixed},
                                                      {"kind", Column::kFixed},
                                                      {"difference", Column::kFixed},
                                                      {"free_after", Column::kFixed}});

}  // namespace

FlowWriter::FlowWriter()
    : rows_("flow", kFlowColumns),
      runs_("flow_run", kRunColumns),
      counts_("level_count", kCountColumns) {}

// Notices come on top.
void FlowWriter::Reserve(size_t flows) { rows_.Reserve(flows + flows / 8); }

void FlowWriter::Add(int64_t flow_id, const LoggedFlow& flow, int64_t level, int64_t serial) {
  if (level == 0) {
    unnumbered_.try_emplace(flow.subject);
    unnumbered_rows_.emplace_back(rows_.size(), flow.subject);
  }
  if (const std::optional<Correction> it = CorrectionBy(flow); it && !flow.opens_level) {
    counted_rows_.push_back(rows_.size());
    counts_.Add({nullptr, flow_id, int64_t{it->kind}, it->difference, it->free_after});
  }
  PackAmounts({flow.delta, flow.after, flow.sellable}, amounts_);
  amounts_ends_.push_back(amounts_.size());
  rows_.Add({flow_id, flow.time, int64_t{flow.kind}, level,
             serial != 0 ? Cell(serial) : Cell(nullptr),
             serial != 0 ? std::string_view() : flow.reference, flow.note, flow.actor, nullptr});
}

void FlowWriter::AddRun(std::string_view reference, int64_t first_flow) {
  runs_.Add({Crc32(reference), first_flow});
}

void FlowWriter::MakeRows() {
  for (const auto& [row, key] : unnumbered_rows_) rows_.At(row, kLevelCell) = unnumbered_.at(key);
  for (size_t count = 0; const size_t row : counted_rows_)
    counts_.At(count++, 0) = rows_.At(row, kLevelCell);
  for (size_t row = 0, start = 0; row < rows_.size(); start = amounts_ends_[row++]) {
    rows_.At(row, kAmountsCell) =
        Blob{std::string_view(amounts_).substr(start, amounts_ends_[row] - start)};
  }
}

void FlowWriter::SendRest(Sql& sql) const {
  runs_.Send(sql);
  counts_.Send(sql);
}

}  // namespace inventoryd
