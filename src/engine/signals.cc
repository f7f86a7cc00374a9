#include "engine/signals.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>

namespace inventoryd {

void Histogram::Add(double value) {
  ++counts_[std::ranges::lower_bound(bounds_, value) - bounds_.begin()];
  sum_ += value;
}

double Histogram::bound(size_t bucket) const {
  return bucket < bounds_.size() ? bounds_[bucket] : std::numeric_limits<double>::infinity();
}

void Alerts::DropOld() {
  std::erase_if(open_, [now = Steady::now()](const auto& it) { return it.second.until < now; });
}

void Alerts::Raise(const std::string& topic, const std::string& text, std::chrono::seconds life) {
  constexpr size_t kMaxAlerts = 100;
  const std::lock_guard lock(mutex_);
  DropOld();
  if (open_.size() >= kMaxAlerts && !open_.contains(topic)) return;
  if (open_.insert_or_assign(topic, Alert{text, Steady::now() + life}).second) {
    spdlog::error("alert: {}", text);
  }
}

void Alerts::Clear(const std::string& topic) {
  const std::lock_guard lock(mutex_);
  open_.erase(topic);
}

std::vector<std::string> Alerts::Open() {
  const std::lock_guard lock(mutex_);
  DropOld();
  std::vector<std::string> texts;
  texts.reserve(open_.size());
  for (const auto& [topic, alert] : open_) texts.push_back(alert.text);
  return texts;
}

}  // namespace inventoryd
