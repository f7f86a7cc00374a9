// Fills a page of a list up to its size and its bytes, and remembers where the next one starts.
#pragma once

#include "store/reports.h"

namespace inventoryd {

template <class Item>
class PageFill {
 public:
  PageFill(const Page& page, Repeated<Item>& items)
      : size_(page.size), items_(items), cursor_(page.after) {}

  // Null once the page is full; the row that asked then shows that there is more.
  Item* Next(std::string cursor) {
    WeighLast();
    more_ = more_ || items_.size() >= size_ || bytes_ >= kEnoughBytes;
    if (more_) return nullptr;
    before_last_ = std::exchange(cursor_, std::move(cursor));
    weighed_ = false;
    return items_.Add();
  }
  void Skip(std::string cursor) {
    if (!more_) cursor_ = std::move(cursor);
  }
  bool full() const { return more_; }
  const std::string& cursor() const { return cursor_; }
  // Returns the next page's cursor; empty if no row was turned away.
  std::string Finish() {
    WeighLast();
    return more_ ? cursor_ : "";
  }

 private:
  static constexpr size_t kEnoughBytes = 1'500'000;
  // The rest is for the token and the items' headers.
  static constexpr size_t kMostBytes = kMaxReplyBytes - 16'000;

  // An item that passes the limit alone gets a page of its own.
  void WeighLast() {
    if (std::exchange(weighed_, true)) return;
    bytes_ += items_.rbegin()->ByteSizeLong();
    if (bytes_ <= kMostBytes || items_.size() == 1) return;
    items_.RemoveLast();
    cursor_ = before_last_;
    more_ = true;
  }

  const int size_;
  Repeated<Item>& items_;
  std::string cursor_;
  std::string before_last_;
  size_t bytes_ = 0;
  bool weighed_ = true;
  bool more_ = false;
};

}  // namespace inventoryd
