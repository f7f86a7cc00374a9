// The time of single calls to any RPC, made one after another through gRPC's own client.
#pragma once

#include <string>
#include <vector>

#include "bench/rig.h"

namespace inventoryd::bench {

// Every RPC of the API, from the descriptors.
std::vector<std::string> AllRpcs();

struct Answer {
  double milliseconds;  // for a stream, until its first response
  int rows;             // the entries of the response's repeated fields
};

// Calls the RPC with a request in Protobuf's text format. Throws if it, or an operation of a
// Batch, is refused.
Answer CallRpc(Rig& rig, const std::string& rpc, const std::string& request);

// Calls `sample` with 0, 1, 2... for a short while, and gives the median of what it returns.
double MedianOfSamples(const Bench& bench, const std::function<double(int)>& sample);

}  // namespace inventoryd::bench
