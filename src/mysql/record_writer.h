// Writes records into their tables, with the readable columns beside them.
#pragma once

#include "mysql/connection.h"

namespace inventoryd {

// The last value of each key, in the order in which keys first came. It owns no bytes.
class LatestRecords {
 public:
  void Put(std::string_view key, std::string_view bytes) {
    const auto [place, is_new] = places_.try_emplace(key, all_.size());
    if (is_new) all_.emplace_back(key, bytes);
    all_[place->second].second = bytes;
  }
  const std::vector<std::pair<std::string_view, std::string_view>>& all() const { return all_; }

 private:
  ViewMap<size_t> places_;
  std::vector<std::pair<std::string_view, std::string_view>> all_;
};

// Sends the rows, and may leave statements in `sql`.
using SendRows = std::function<void(Sql& sql)>;
// Makes the rows, with no connection, so any thread may do it.
SendRows PrepareRecords(const LatestRecords& records);

}  // namespace inventoryd
