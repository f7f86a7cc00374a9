#include "bench/load.h"

#include <algorithm>
#include <deque>
#include <stdexcept>
#include <thread>

namespace inventoryd::bench {
namespace {

constexpr std::chrono::milliseconds kRetryPause(5);
constexpr std::chrono::milliseconds kLongestPoll(50);
constexpr std::chrono::seconds kLongestStall(120);
constexpr int kCrowd = 200;
constexpr std::chrono::microseconds kGatherTime(700);
constexpr size_t kBackedUpBytes = size_t{256} << 10;

class Driver {
 public:
  Driver(const Endpoints& endpoints, Traffic& traffic, const Pace& pace)
      : traffic_(traffic), pace_(pace) {
    for (const int port : endpoints.ports) {
      connections_.emplace_back(port, endpoints.token, pace.deadline);
    }
  }

  Load Run() && {
    start_ = last_progress_ = Clock::now();
    for (Clock::time_point now = start_;; now = Clock::now()) {
      if (pace_.stop && pace_.stop()) sending_ = false;
      if (sending_) StartCalls(now);
      if (now - start_ >= pace_.duration) sending_ = false;
      while (!retries_.empty() && retries_.front().first <= now) {
        NextConnection().Start(*retries_.front().second);
        retries_.pop_front();
      }
      if (open_ == 0) {
        load_.elapsed = now - start_;
        if (!sending_) return std::move(load_);
        last_progress_ = now;
      }
      if (now - last_progress_ > kLongestStall) throw std::runtime_error("no call is answered");
      Exchange();
    }
  }

 private:
  bool open_loop() const { return pace_.calls_per_second > 0; }

  Clock::time_point NextDue() const {
    const Seconds offset(static_cast<double>(turns_ + 1) / pace_.calls_per_second);
    return start_ + std::chrono::duration_cast<Clock::duration>(offset);
  }

  Connection& NextConnection() { return connections_[next_connection_++ % connections_.size()]; }

  void StartCalls(Clock::time_point now) {
    const bool backed_up = pace_.give_up && std::ranges::any_of(connections_, [](const auto& one) {
                             return one.backlog() > kBackedUpBytes;
                           });
    for (; !open_loop() || NextDue() <= now; ++turns_) {
      if (open_ >= pace_.in_flight || backed_up) {
        if (open_loop() && pace_.give_up) continue;
        return;
      }
      if (idle_.empty()) idle_.push_back(&calls_.emplace_back());
      Call& call = *idle_.back();
      if (!traffic_.Next(call)) {
        sending_ = open_ > 0;
        starved_ = true;
        return;
      }
      idle_.pop_back();
      ++open_;
      load_.offered += call.operations;
      call.due = open_loop() ? NextDue() : now;
      NextConnection().Start(call);
    }
  }

  Clock::duration TimeToWait() const {
    const Clock::duration longest = retries_.empty() ? kLongestPoll : kRetryPause;
    const bool may_start = sending_ && !starved_ && open_ < pace_.in_flight;
    if (!open_loop() || !may_start) return longest;
    return std::clamp(NextDue() - Clock::now(), Clock::duration::zero(), longest);
  }

  // Waking for each answer would cost more than all else here. With a crowd of calls open, the
  // server has work for far longer than this pause. Loads that measure latency never pause.
  void GatherAnswers() {
    if (open_ < kCrowd || (open_loop() && !pace_.give_up)) return;
    std::this_thread::sleep_until(last_gathered_ + kGatherTime);
    last_gathered_ = Clock::now();
  }

  void Exchange() {
    interests_.clear();
    for (Connection& connection : connections_) {
      connection.Write();
      interests_.push_back(connection.Interest());
    }
    GatherAnswers();
    const timespec timeout{.tv_nsec = std::chrono::nanoseconds(TimeToWait()).count()};
    if (ppoll(interests_.data(), interests_.size(), &timeout, nullptr) <= 0) return;
    for (size_t i = 0; i < connections_.size(); ++i) {
      if ((interests_[i].revents & ~POLLOUT) == 0) continue;
      const std::vector<Call*>& ended = connections_[i].Read();
      const Clock::time_point now = Clock::now();
      for (Call* call : ended) Finish(*call, now);
    }
  }

  void Finish(Call& call, Clock::time_point now) {
    if (call.code == Code::kUnavailable || call.code == Code::kDeadlineExceeded) {
      ++load_.refused_for_load;
      if (!pace_.give_up) {
        retries_.emplace_back(now + kRetryPause, &call);
        return;
      }
      traffic_.Abandoned(call);
    } else {
      traffic_.Answered(call);
      const bool late = pace_.give_up && now - call.due > pace_.deadline;
      if (!late) load_.operations += call.operations;
      load_.latencies_ms.push_back(Milliseconds(now - call.due));
    }
    last_progress_ = now;
    starved_ = false;
    --open_;
    idle_.push_back(&call);
  }

  Traffic& traffic_;
  const Pace& pace_;
  std::deque<Call> calls_;
  std::vector<Call*> idle_;
  std::deque<std::pair<Clock::time_point, Call*>> retries_;
  std::deque<Connection> connections_;
  std::vector<pollfd> interests_;
  size_t next_connection_ = 0;
  Clock::time_point start_;
  Clock::time_point last_progress_;
  Clock::time_point last_gathered_;
  int64_t turns_ = 0;
  int open_ = 0;
  bool sending_ = true;
  bool starved_ = false;  // the traffic waits for an answer
  Load load_;
};

}  // namespace

void Traffic::Abandoned(const Call& call) {
  throw std::runtime_error("the outcome of a call is unknown: " + call.status_message);
}

Load Drive(const Endpoints& endpoints, Traffic& traffic, const Pace& pace) {
  return Driver(endpoints, traffic, pace).Run();
}

double Milliseconds(Seconds time) { return time.count() * 1e3; }

double Quantile(std::vector<double> values, double share) {
  if (values.empty()) throw std::runtime_error("no call was timed: allow more seconds");
  const auto rank = static_cast<ptrdiff_t>(share * static_cast<double>(values.size()));
  const auto chosen = values.begin() + std::min(rank, std::ssize(values) - 1);
  std::nth_element(values.begin(), chosen, values.end());
  return *chosen;
}

}  // namespace inventoryd::bench
