// Turns a proposal into the arguments that apply.lua describes.
#pragma once

#include "store/live_store.h"

namespace inventoryd {

// Empty if the bytes are no counter.
std::optional<Counter> UnpackCounter(std::string_view bytes);

// It keeps its buffers from one proposal to the next.
class ApplyArguments {
 public:
  void Encode(const Proposal& proposal);

  std::string_view request() const { return request_; }
  std::string_view droppable() const { return droppable_; }
  std::string_view items() const { return items_; }

 private:
  void EncodeGuards(const Tx& tx);
  // Returns how many of the records can be dropped.
  size_t EncodeWrites(const stored::Entry& change, int64_t version);

  std::string request_;
  std::string droppable_;
  std::string items_;
  std::string scratch_;
};

}  // namespace inventoryd
