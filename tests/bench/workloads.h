// Each workload makes one run on servers of its own, adds its figures and audits the stock.
// tests/bench/README.md describes them.
#pragma once

#include <functional>

#include "bench/bench.h"

namespace inventoryd::bench {

// yardsticks.cc
// Finds U's best concurrency. Each call of the result measures U anew.
std::function<void()> PrepareBaseline(Bench& bench);
double MeasureCommitMs(Bench& bench, int commits, Seconds idle = {});
void RunCeiling(Bench& bench);

// rate_workloads.cc
void RunBurst(Bench& bench);
void RunFlashSale(Bench& bench);
void RunSustained(Bench& bench);
void RunUnary(Bench& bench);
void RunFallback(Bench& bench);
void RunZipf(Bench& bench);
void RunThreeDaemons(Bench& bench);
void RunUnits(Bench& bench);
void RunAccess(Bench& bench);
void RunAgainst(Bench& bench);

// chain_workloads.cc
void RunChain(Bench& bench);
void RunShelves(Bench& bench);

// growth_workloads.cc
void RunDisk(Bench& bench);
void RunArchive(Bench& bench);
void RunUpgrade(Bench& bench);
void RunUpgradeWithBacklog(Bench& bench);

// goods_workloads.cc
void RunKits(Bench& bench);
void RunPreOrders(Bench& bench);

// midnight_workload.cc
void RunMidnight(Bench& bench);

// read_workloads.cc
void RunGreedyReader(Bench& bench);
void RunFlood(Bench& bench);

// latency_workloads.cc
void RunLone(Bench& bench);
void RunSteady(Bench& bench);
void RunCurve(Bench& bench);
void RunOverload(Bench& bench);

// replay_workloads.cc
void RunOrders(Bench& bench);
void RunReplay(Bench& bench);
void RunReplayWithKill(Bench& bench);
void RunReplayWithFailover(Bench& bench);

// rpc_workloads.cc
void RunRpcs(Bench& bench);
void RunLines(Bench& bench);
void RunLevels(Bench& bench);

// list_workloads.cc
void RunLists(Bench& bench);

// size_workloads.cc
void RunCount(Bench& bench);
void RunCold(Bench& bench);
void RunExpiry(Bench& bench);
void RunHistory(Bench& bench);
void RunSoak(Bench& bench);

}  // namespace inventoryd::bench
