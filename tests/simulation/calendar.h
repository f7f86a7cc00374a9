#pragma once

#include <chrono>
#include <string>

#include "simulation/world.h"
#include "support/client.h"
#include "support/mysql_server.h"

namespace inventoryd::test::simulation {

std::string Spell(Date date);  // YYYY-MM-DD

// An hour that every night skips, so it lies between two days' calls however slow the machine is.
google::protobuf::Timestamp NightAfter(Date date);

Date Today(const MysqlServer& mysql);
// Moves the server's clock, which is every daemon's, on to the next morning.
void SkipToMorning(MysqlServer& mysql);
// A running daemon follows within about 2 s.
void AwaitMorning(const Client& client, Date today);

}  // namespace inventoryd::test::simulation
