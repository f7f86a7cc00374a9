#include "app/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

namespace inventoryd {
namespace {

using prometheus::MetricType;
using MetricLabels = std::vector<prometheus::ClientMetric::Label>;

class Families {
 public:
  Families& Start(const char* name, MetricType type, const char* help) {
    all_.push_back({std::string("inventoryd_") + name, help, type, {}});
    return *this;
  }
  template <class Number>
  void Add(const Number& value, MetricLabels labels = {}) {
    prometheus::ClientMetric& metric = Next(std::move(labels));
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }
  void Add(const Histogram& histogram, MetricLabels labels = {}) {
    auto& out = Next(std::move(labels)).histogram;
    for (size_t bucket = 0; bucket < histogram.size(); ++bucket) {
      out.sample_count += histogram.count(bucket);
      out.bucket.push_back({out.sample_count, histogram.bound(bucket)});
    }
    out.sample_sum = histogram.sum();
  }
  // A rate needs its series to exist before the first event, so these two always do.
  void Add(const ReasonCounts& counts, MetricLabels labels = {}) {
    labels.push_back({"reason", ""});
    for (int reason = 0; reason < std::ssize(counts); ++reason) {
      if (counts[reason] == 0 && reason != 0 && reason != v1::REASON_UNAVAILABLE) continue;
      labels.back().value = ReasonName(static_cast<v1::Reason>(reason));
      Add(counts[reason], labels);
    }
  }
  std::vector<prometheus::MetricFamily> Take() { return std::move(all_); }

 private:
  prometheus::ClientMetric& Next(MetricLabels labels) {
    prometheus::ClientMetric& metric = all_.back().metric.emplace_back();
    metric.label = std::move(labels);
    return metric;
  }

  std::vector<prometheus::MetricFamily> all_;
};

}  // namespace

std::string MetricsPage(Api& api, const CallStats& calls, const Signals& signals) {
  constexpr auto kCounter = MetricType::Counter;
  constexpr auto kGauge = MetricType::Gauge;
  Families out;
  out.Start("calls_total", kCounter, "Finished calls, by method and reason.");
  for (const auto& [name, method] : calls.methods) out.Add(method.calls, {{"method", name}});
  out.Start("call_seconds", MetricType::Histogram, "From a call's arrival to its reply.");
  for (const auto& [name, method] : calls.methods) out.Add(method.seconds, {{"method", name}});
  out.Start("batch_operations_total", kCounter, "Operations inside Batch calls, by reason.")
      .Add(calls.batch_operations);
  out.Start("batch_size", MetricType::Histogram, "Operations that shared one commit.")
      .Add(signals.batch_size);
  out.Start("expired_total", kCounter, "Holds that this daemon swept.").Add(signals.expired);
  out.Start("borrow_waits_total", kCounter, "Operations that waited for another unit's stock.")
      .Add(signals.borrow_waits);

  v1::GetStatusResponse status;
  api.FillStatus(status);
  int64_t unflushed = 0;
  std::chrono::duration<double> delay{};
  out.Start("unit_on_redis", kGauge, "1 while the unit is on Redis, 0 while it is on MySQL.");
  for (const v1::UnitStatus& unit : status.units()) {
    out.Add(unit.mode() == v1::UnitStatus::MODE_REDIS, {{"unit", std::to_string(unit.unit())}});
    unflushed += unit.unflushed_flows();
    delay = std::max<std::chrono::duration<double>>(delay, Length(unit.flush_delay()));
  }
  out.Start("mysql_up", kGauge, "1 while MySQL has a primary that commits.")
      .Add(status.mysql_reachable());
  out.Start("writable", kGauge, "1 while writes can be served.").Add(status.write_fault().empty());
  out.Start("flush_stuck", kGauge, "1 while flows wait and none is flushed.")
      .Add(status.flush_stuck());
  out.Start("unflushed_flows", kGauge, "Committed flows not yet in the tables.").Add(unflushed);
  out.Start("flush_delay_seconds", kGauge, "Age of the oldest unflushed entry.").Add(delay.count());
  out.Start("reconcile_differences", kGauge, "Unrepaired differences of the last reconciliation.")
      .Add(status.last_reconcile().open_differences());
  out.Start("alerts", kGauge, "Open alerts; GetStatus lists them.").Add(status.alerts_size());
  return prometheus::TextSerializer().Serialize(out.Take());
}

}  // namespace inventoryd
