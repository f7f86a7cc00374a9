// A flow's row, and the view that shows it to people.
//
// Its numbers are one column of text, since MySQL's work for a row goes by its columns: each
// quantity's delta and its figure afterwards, and the SKU's sellable stock less the available one,
// with commas between. Of the zeros at the end, only one is written.
#pragma once

#include "domain/tx/quantities.h"
#include "mysql/client/upsert.h"

namespace inventoryd {

struct FlowAmounts {
  Amounts delta{};
  Amounts after{};
  int64_t sellable = 0;
};

void PackAmounts(const FlowAmounts& amounts, std::string& text);
FlowAmounts UnpackAmounts(std::string_view text);

// Plain inserts: a flow id cannot exist yet, and it must fail if it does.
inline constexpr auto kFlowColumns = std::to_array<Column>({{"flow_id", Column::kFixed},
                                                            {"time", Column::kFixed},
                                                            {"kind", Column::kFixed},
                                                            {"level", Column::kFixed},
                                                            {"reservation", Column::kFixed, true},
                                                            {"reference", Column::kFixed, true},
                                                            {"note", Column::kFixed, true},
                                                            {"actor", Column::kFixed, true},
                                                            {"amounts", Column::kFixed}});

// Outer joins, so that the server starts from the flows unless a filter is on the others.
inline constexpr const char* kFlowJoins =
    " LEFT JOIN level l ON l.level=f.level LEFT JOIN reservation r ON r.serial=f.reservation";
inline constexpr const char* kFlowReference = "COALESCE(r.reservation_id, f.reference)";

// Those that the log had before format 3.
inline constexpr size_t kOldQuantities = 6;

// "flow_id, time, kind, ...": the columns of inventory_log.
std::string LogColumns();
// The query behind that view. It ends in a WHERE clause. Flows up to `last_old_flow` were logged
// before format 3.
std::string LogQuery(int64_t last_old_flow);
// The same columns from old_inventory_log.
std::string OldLogQuery();

}  // namespace inventoryd
