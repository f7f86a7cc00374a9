#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "faults/random.h"
#include "simulation/world.h"
#include "support/client.h"

namespace inventoryd::test::simulation {

using faults::Random;

// The daemon as one business's staff reach it: over a network that keeps a copy of every
// acknowledged write. Not thread-safe.
class Books {
 public:
  Books(const Client& client, std::string id_prefix, Random random)
      : client_(client), id_prefix_(std::move(id_prefix)), random_(random) {}

  std::string NewId() { return id_prefix_ + std::to_string(++ids_); }
  template <typename Request>
  Request NewRequest() {
    Request request;
    request.set_request_id(NewId());
    return request;
  }

  // A write that may be refused. It sometimes arrives twice.
  template <typename Request>
  auto Ask(const Request& request) {
    const auto kept = std::make_shared<const Request>(request);
    auto reply = Call(request);
    Copy copy = {kept, [this, kept]() -> Outcome { return Call(*kept); }};
    if constexpr (requires { request.reservation_id(); }) copy.subject = request.reservation_id();
    if constexpr (requires { request.transfer_id(); }) copy.subject = request.transfer_id();
    Record(std::move(copy), reply);
    return reply;
  }
  // A write that states what happened, so a refusal is a Disagreement.
  template <typename Request>
  auto Tell(const Request& request) {
    const auto reply = Ask(request);
    RequireAccepted(reply);
    return reply.response;
  }
  static void RequireAccepted(const Outcome& outcome);
  // Of any write, or of all writes of an order or a transfer that was touched lately. Returns
  // the id of that order or transfer, if there is one.
  std::string SendLateCopies();

  api::Stock Stock(const std::string& sku) const;
  api::Level Level(const Place& place) const;
  api::Reservation Reservation(const std::string& id) const;
  std::vector<api::Flow> Flows(const std::string& sku) const;

  // The trail is for whoever has to explain a failure.
  void Note(std::string remark) { trail_.push_back({std::move(remark)}); }
  std::string Trail(size_t last_entries) const;

 private:
  static constexpr int kMostAttempts = 5;
  using SharedRequest = std::shared_ptr<const google::protobuf::Message>;

  struct Entry {
    std::string remark;
    SharedRequest request;
  };
  struct Copy {
    SharedRequest request;
    std::function<Outcome()> send;
    std::string subject;  // its reservation or transfer, if it has one
  };

  template <typename Request>
  auto Call(const Request& request) const {
    auto reply = client_.Call(request);
    for (int attempt = 1; attempt < kMostAttempts && reply.unknown(); ++attempt) {
      reply = client_.Call(request);
    }
    if (reply.unknown()) reply.ThrowIfFailed();
    return reply;
  }
  void Record(Copy copy, const Outcome& outcome);
  void Send(const Copy& copy);

  const Client& client_;
  std::string id_prefix_;
  Random random_;
  int ids_ = 0;
  std::deque<Copy> copies_;
  std::deque<Entry> trail_;
};

// Adds a line that names one shelf exactly.
template <typename Request>
auto* AddLine(Request& request, const Place& place) {
  auto* line = request.add_lines();
  line->set_sku(place.sku);
  line->set_warehouse(place.warehouse);
  line->set_lot(place.lot);
  return line;
}

}  // namespace inventoryd::test::simulation
