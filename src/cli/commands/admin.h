// The parts of a status that several commands show, as printable lines.
#pragma once

#include <string>

#include "inventory/v1/admin.pb.h"

namespace inventoryd::cli {

std::string UnitTable(const inventory::v1::GetStatusResponse& status);
std::string AlertLines(const inventory::v1::GetStatusResponse& status);

}  // namespace inventoryd::cli
