// Refusals are not stored, so the log is where support finds out why an order failed.
#pragma once

#include <mutex>

#include "domain/operation.h"

namespace inventoryd {

// Thread-safe. A sold-out flash sale cannot flood it.
class RefusalLog {
 public:
  // Passes over requests that change no reservation.
  void Add(const Request& request, const v1::Refusal& refusal, std::string_view actor);

 private:
  template <class Given>
  void AddIfOf(const Request& request, const v1::Refusal& refusal, std::string_view actor);
  // Nothing if the line must be left out; otherwise how many were since the last.
  std::optional<int64_t> TakeTurn();

  std::mutex mutex_;
  Steady::time_point second_;
  int lines_ = 0;
  int64_t left_out_ = 0;
};

}  // namespace inventoryd
