#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "faults/history.h"

namespace inventoryd::test {
class Client;
}

namespace inventoryd::test::faults {

struct UnitState {
  bool on_redis = false;
  int64_t epoch = 0;
  int64_t unflushed_flows = 0;
  std::string redis_node;
};

// One daemon's API in the history's terms. Thread-safe.
class Endpoint {
 public:
  explicit Endpoint(const std::string& address);
  ~Endpoint();

  // Sends one request, or several as a Batch, once. The caller fills in the times and the daemon.
  std::vector<Call> Send(const std::vector<Request>& requests, bool impatient = false) const;
  // Whether it is healthy and answers a read that needs MySQL.
  bool Serves() const;
  std::vector<UnitState> Units() const;  // empty if the daemon or MySQL does not answer
  bool SetUnits(int units) const;
  // Passes on the flows after `cursor`, and moves it, for under a second.
  void Watch(std::string& cursor, const std::stop_token& stop,
             const std::function<void(const Flow&)>& on_flow) const;

  // These throw if the call fails.
  std::vector<Flow> Flows() const;
  std::map<std::string, Stock> Reservations() const;
  bool HasHoldsDueWithin(std::chrono::seconds span) const;
  std::vector<std::string> Reconcile() const;

 private:
  std::unique_ptr<Client> patient_;
  std::unique_ptr<Client> impatient_;
  std::unique_ptr<Client> watcher_;
};

}  // namespace inventoryd::test::faults
