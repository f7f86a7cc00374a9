// What the daemon is compared with: the usual design, gRPC alone, and one MySQL commit.
#include <absl/strings/str_format.h>

#include <algorithm>
#include <thread>

#include "bench/orders.h"
#include "bench/rig.h"
#include "bench/workloads.h"

namespace inventoryd::bench {
namespace {

class Yardstick : public test::Server {
 public:
  explicit Yardstick(const test::Arguments& arguments) {
    test::Arguments command = {YARDSTICK_PROGRAM, address()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    Spawn(command);
    AwaitReady("bench_yardstick", [this] { return test::ConnectToLoopback(port()).valid(); });
  }

  Measurement Measure(Traffic& traffic, int connections, const Pace& pace, const Pids& redis = {}) {
    const Meter meter({.daemons = {process().pid()}, .redis = redis});
    return meter.Read(Drive({.ports = std::vector(connections, port())}, traffic, pace));
  }
};

struct Concurrency {
  int connections;
  int in_flight;
};

class UsualDesign {
 public:
  // Each time on an empty Redis.
  Measurement Measure(Concurrency concurrency, Seconds duration) {
    Account account{"hot-0", {.available = kAmple}};
    const std::string key = "stock:" + account.sku;
    redis_.Command({"HSET", key, "available", std::to_string(kAmple)});
    Orders orders({&account, 1}, {});
    Measurement measurement = server_.Measure(
        orders, concurrency.connections, {.in_flight = concurrency.in_flight, .duration = duration},
        {redis_.process().pid()});
    const auto stock = redis_.Command({"HMGET", key, "available", "frozen"});
    CheckAccount(account,
                 {std::stoll(stock.elements.at(0).text), std::stoll(stock.elements.at(1).text)},
                 "the baseline's Redis");
    const int64_t flows = redis_.Command({"LLEN", "flows"}).integer;
    CheckAccount(account, {kAmple - flows, flows}, "the baseline's flows");
    redis_.Command({"FLUSHALL"});
    return measurement;
  }

 private:
  test::RedisServer redis_;
  Yardstick server_{{std::to_string(redis_.port())}};
};

}  // namespace

std::function<void()> PrepareBaseline(Bench& bench) {
  const auto usual = std::make_shared<UsualDesign>();
  const Seconds duration = std::min(bench.Duration(3), Seconds(5));
  constexpr auto kTried =
      std::to_array<Concurrency>({{1, 16}, {1, 64}, {4, 64}, {1, 256}, {4, 256}, {1, 1024}});
  // In turns, so that a slow spell of the machine does not pick a worse one and flatter every
  // ratio.
  constexpr int kTurns = 5;
  std::array<std::vector<double>, kTried.size()> rates;
  for (int turn = 0; turn < kTurns; ++turn) {
    for (size_t index = 0; index < kTried.size(); ++index) {
      rates[index].push_back(usual->Measure(kTried[index], duration / 6).load.Rate());
    }
  }
  Concurrency best{};
  double best_rate = -1;
  for (size_t index = 0; index < kTried.size(); ++index) {
    const double rate = Quantile(rates[index], 0.5);
    Say(absl::StrFormat("  %d in flight on %d connections: %s calls/s", kTried[index].in_flight,
                        kTried[index].connections, FormatNumber(rate)));
    if (rate > best_rate) {
      best_rate = rate;
      best = kTried[index];
    }
  }
  return [&bench, usual, best, duration] {
    const Measurement measurement = usual->Measure(best, duration);
    bench.baseline = measurement.load.Rate();
    bench.Add(
        measurement.Rate(absl::StrFormat("U, the usual design, %d in flight", best.in_flight)));
  };
}

double MeasureCommitMs(Bench& bench, int commits, Seconds idle) {
  const Database database(bench.servers);
  test::MysqlSession session(bench.mysql, database.name());
  session.Query("CREATE TABLE entry (id INT AUTO_INCREMENT PRIMARY KEY, payload BLOB)");
  std::vector<double> times(commits);
  std::ranges::generate(times, [&] {
    std::this_thread::sleep_for(idle);
    return Milliseconds(
        Time([&] { session.Query("INSERT INTO entry (payload) VALUES (REPEAT('x', 200))"); }));
  });
  const double median = Quantile(times, 0.5);
  bench.Add(
      {idle.count() > 0 ? "One MySQL commit after idling, median" : "One MySQL commit, median",
       median, "ms"});
  return median;
}

void RunCeiling(Bench& bench) {
  Yardstick server({});
  Account account{"hot-0"};
  Orders orders({&account, 1}, {});
  Pace pace = bench.UnaryPace(3);
  pace.duration = std::min(pace.duration, Seconds(5));
  bench.Add(server.Measure(orders, bench.settings.connections, pace)
                .Rate("gRPC's ceiling: an empty unary handler"));
}

}  // namespace inventoryd::bench
