#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <iostream>

#include "app/logging.h"
#include "app/metrics.h"
#include "app/settings.h"
#include "app/status_port.h"
#include "workers/archiver.h"
#include "workers/flusher.h"
#include "workers/sweeper.h"
#include "workers/upgrader.h"

namespace inventoryd {
namespace {

// Blocked in every thread, so that only those who wait for them get them.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void Serve(const Settings& settings, const Database& mysql, StatusPort& status_port,
           const sigset_t& stop_signals) {
  const LiveStoreFactory redis = MakeRedisStores(settings.redis, mysql.store_id);
  Engine engine(redis, mysql, settings.engine);
  const Flusher flusher(mysql, engine.monitor(), engine.signals().alerts);
  const Sweeper sweeper(engine, mysql);
  const Upgrader upgrader(mysql);
  const Archiver archiver(mysql, engine.monitor(), std::chrono::days(settings.archive_after_days));
  Reconciler reconciler(engine, redis, mysql, settings.reconciler);
  engine.AwaitFirstMode();

  CallStats stats;
  Api api(engine, mysql, reconciler, stats, INVENTORYD_VERSION);
  const Server server(settings.server, api.handlers(),
                      std::bind_front(&Engine::QueueDelay, &engine), stats);
  const StatusPort::Showing showing(
      status_port, {.metrics = [&] { return MetricsPage(api, stats, engine.signals()); },
                    .ready = [&] { return api.CanRead(); }});
  spdlog::info("inventoryd {} is serving on {}", INVENTORYD_VERSION,
               settings.server.listen.ToString());

  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping: finishing the calls in flight");
  api.StartDraining();
}

// The usual soft limit is there for select(), which nothing here uses.
void AllowAllDescriptors() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

void Run(Settings settings) {
  constexpr timespec kRetryPause{0, 250'000'000};
  std::signal(SIGPIPE, SIG_IGN);  // hiredis does not suppress it.
  const sigset_t stop_signals = BlockStopSignals();
  AllowAllDescriptors();
  // Before the wait for MySQL, which a restart would not shorten.
  StatusPort status_port(settings.metrics_listen);
  std::string reason;
  std::optional<Database> mysql = OpenMysql(settings.mysql, [&](const MysqlError& error) {
    settings.engine.monitor.starts_after_outage = true;
    if (std::exchange(reason, error.what()) != error.what()) {
      spdlog::warn("waiting for MySQL: {}", reason);
    }
    return sigtimedwait(&stop_signals, nullptr, &kRetryPause) < 0;
  });
  if (mysql) Serve(settings, *mysql, status_port, stop_signals);
  try {
    if (mysql) mysql->flush->All();
  } catch (const MysqlError& error) {
    spdlog::warn("the journal keeps what is not flushed yet: {}", error.what());
  }
  spdlog::info("stopped");
}

}  // namespace
}  // namespace inventoryd

int main(int count, char** arguments) {
  using namespace inventoryd;
  std::optional<Settings> settings;
  try {
    settings = ReadSettings(std::span(arguments, count).subspan(1));
    if (settings && settings->only_check) std::cout << "The settings are valid.\n";
    if (!settings || settings->only_check) return 0;
  } catch (const std::exception& error) {
    std::cerr << "inventoryd: " << error.what() << '\n';
    return 2;
  }
  try {
    StartLogging(settings->log_level, settings->log_format);
    Run(std::move(*settings));
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return 1;
  }
}
