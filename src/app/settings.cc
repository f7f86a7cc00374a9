#include "app/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <arpa/inet.h>
#include <unistd.h>

#include <CLI/CLI.hpp>

#include "rpc/secret_files.h"

namespace inventoryd {
namespace {

// Settings as they were given, before they are checked against each other.
struct Given {
  std::string listen = "127.0.0.1:50051";
  std::string redis, redis_password_file, sentinel_password_file, redis_tls_ca;
  std::string redis_tls_cert, redis_tls_key;
  std::string mysql, mysql_password_file, mysql_tls_ca;
  std::string tokens_file, tls_cert, tls_key, tls_client_ca;
  std::string metrics_listen;
  int redis_timeout_ms = 400;
  int max_connection_age_seconds = 300;
  int id_filter_mb = 1024;
  int flush_connections = MysqlSettings().flush_connections;
  int outage_grace_seconds = 30;
  int reconcile_interval_seconds = 600;
  bool allow_lossy_mysql = false;
  bool allow_anonymous = false;
};

void Declare(CLI::App& app, Given& given, Settings& settings) {
  const auto option = [&](const char* name, auto& value, const char* help) {
    return app.add_option(name, value, help)->capture_default_str();
  };
  const auto number = [&](const char* name, auto& value, int least, int most, const char* help) {
    option(name, value, help)->check(CLI::Range(least, most));
  };
  const auto file = [&](const char* name, std::string& value, const char* help) {
    option(name, value, help)->type_name("FILE");
  };
  option("--listen", given.listen, "HOST:PORT for gRPC");
  option("--redis", given.redis, "redis://[[USER]:PASSWORD@]HOST:PORT, or redis+sentinel://...");
  file("--redis-password-file", given.redis_password_file, "The password for Redis");
  file("--redis-sentinel-password-file", given.sentinel_password_file, "The Sentinels' password");
  file("--redis-tls-ca", given.redis_tls_ca, "The authority for rediss://");
  file("--redis-tls-cert", given.redis_tls_cert, "A client certificate chain for rediss://");
  file("--redis-tls-key", given.redis_tls_key, "Its private key");
  number("--redis-timeout-ms", given.redis_timeout_ms, 10, 60'000, "Slower means failed");
  option("--mysql", given.mysql, "mysql://USER[:PASSWORD]@HOST:PORT[,HOST:PORT...]/DATABASE");
  file("--mysql-password-file", given.mysql_password_file, "The password for MySQL");
  file("--mysql-tls-ca", given.mysql_tls_ca, "Require TLS to MySQL, under this authority");
  app.add_flag("--allow-lossy-mysql", given.allow_lossy_mysql,
               "Accept commits that are not durable");
  number("--max-backlog", settings.engine.monitor.max_backlog, 100, 10'000'000,
         "Unflushed flows at which writers wait, at most");
  number("--max-queue", settings.server.max_queue, 1, 10'000'000,
         "Waiting work at which calls get UNAVAILABLE");
  number("--max-connection-age-seconds", given.max_connection_age_seconds, 0, 86'400,
         "Clients then reconnect, and so find new daemons; 0: never");
  number("--id-filter-mb", given.id_filter_mb, 1, 65'536, "The most that it grows to");
  number("--flush-connections", given.flush_connections, 1, 8,
         "For a large flush: up to the cores that MySQL can spare");
  number("--outage-grace-seconds", given.outage_grace_seconds, 0, 86'400,
         "No older hold is swept for this long after a MySQL outage");
  number("--reconcile-interval-seconds", given.reconcile_interval_seconds, 0, 31'536'000,
         "0: never");
  number("--reconcile-alert-threshold", settings.reconciler.alert_threshold, 0, 1'000'000'000,
         "More differences than this raise an alert");
  number("--archive-after-days", settings.archive_after_days, 0, 18'000,
         "Older flows are archived; 0: never");
  file("--tokens-file", given.tokens_file, "One caller a line: NAME ROLE[,ROLE...] TOKEN");
  file("--tls-cert", given.tls_cert, "Serve TLS with this certificate chain");
  file("--tls-key", given.tls_key, "Its private key");
  file("--tls-client-ca", given.tls_client_ca, "Require client certificates from this authority");
  app.add_flag("--allow-anonymous", given.allow_anonymous, "Serve any address with no credentials");
  option("--metrics-listen", given.metrics_listen, "HOST:PORT for /metrics, /livez and /readyz");
  option("--log-level", settings.log_level, "")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  option("--log-format", settings.log_format, "")->check(CLI::IsMember({"text", "json"}));
  app.set_config("--config", "", "A file of settings, as in config/inventoryd.toml");
}

// As flags that stand before the real ones. CLI11's own variables would rank below the file.
std::vector<std::string> FromEnvironment(const CLI::App& app) {
  constexpr std::string_view kPrefix = "INVENTORYD_";
  std::vector<std::string> flags;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string variable = text.substr(0, text.find('='));
    // Kubernetes sets such variables for every service whose name starts with "inventoryd".
    if (!variable.starts_with(kPrefix) || variable.find("_PORT") != text.npos ||
        variable.find("_SERVICE_") != text.npos) {
      continue;
    }
    const std::string flag = "--" + absl::AsciiStrToLower(absl::StrReplaceAll(
                                        variable.substr(kPrefix.size()), {{"_", "-"}}));
    if (app.get_option_no_throw(flag) == nullptr) throw SetupError("unknown variable " + variable);
    if (text.size() > variable.size() + 1) flags.push_back(flag + text.substr(variable.size()));
  }
  return flags;
}

Endpoint ListenAddress(std::string_view setting, const std::string& text) {
  return Named(setting, [&] {
    Endpoint endpoint = ParseEndpoint(text);
    if (endpoint.port == 0) throw SetupError("it must be HOST:PORT");
    return endpoint;
  });
}

bool IsLoopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  return host == "localhost" ||
         (inet_pton(AF_INET, host.c_str(), &four) == 1 && ntohl(four.s_addr) >> 24 == 127) ||
         (inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

void Require(bool holds, const char* fault) {
  if (!holds) throw SetupError(fault);
}

void ResolveServer(const Given& given, ServerSettings& server) {
  server.listen = ListenAddress("listen", given.listen);
  server.max_connection_age = std::chrono::seconds(given.max_connection_age_seconds);
  Require(given.tls_cert.empty() == given.tls_key.empty(), "tls-cert and tls-key go together");
  Require(given.tls_client_ca.empty() || !given.tls_cert.empty(),
          "tls-client-ca needs tls-cert and tls-key");
  server.credentials = {given.tokens_file, given.tls_cert, given.tls_key, given.tls_client_ca};
  CheckCredentials(server.credentials);
  Require(IsLoopback(server.listen.host) || given.allow_anonymous || !given.tokens_file.empty() ||
              !given.tls_client_ca.empty(),
          "listen: anyone who reaches this address could change stock: set tokens-file or "
          "tls-client-ca, listen on loopback, or set allow-anonymous");
}

void ResolveStores(const Given& given, Settings& settings) {
  Require(!given.redis.empty(), "redis is required, as in --redis redis://127.0.0.1:6379");
  RedisSettings& redis = settings.redis;
  redis = Named("redis", [&] { return ParseRedisUrl(given.redis); });
  if (!given.redis_password_file.empty()) {
    redis.password = FileText("redis-password-file", given.redis_password_file);
  }
  redis.sentinel_password = FileText("redis-sentinel-password-file", given.sentinel_password_file);
  Require(given.redis_tls_ca.empty() || redis.tls, "redis-tls-ca needs a rediss:// URL");
  PemText("redis-tls-ca", redis.tls_ca = given.redis_tls_ca);
  Require(given.redis_tls_cert.empty() == given.redis_tls_key.empty(),
          "redis-tls-cert and redis-tls-key go together");
  Require(given.redis_tls_cert.empty() || redis.tls, "redis-tls-cert needs a rediss:// URL");
  PemText("redis-tls-cert", redis.tls_cert = given.redis_tls_cert);
  PemText("redis-tls-key", redis.tls_key = given.redis_tls_key);
  redis.timeout = std::chrono::milliseconds(given.redis_timeout_ms);
  MakeRedisStores(redis, {});  // Only to see that TLS can be set up.

  Require(!given.mysql.empty(),
          "mysql is required, as in --mysql mysql://USER:PASSWORD@127.0.0.1:3306/inventory");
  MysqlSettings& mysql = settings.mysql;
  mysql = Named("mysql", [&] { return ParseMysqlUrl(given.mysql); });
  if (!given.mysql_password_file.empty()) {
    mysql.password = FileText("mysql-password-file", given.mysql_password_file);
  }
  PemText("mysql-tls-ca", mysql.tls_ca = given.mysql_tls_ca);
  mysql.allow_lossy = given.allow_lossy_mysql;
  mysql.flush_connections = given.flush_connections;
}

}  // namespace

std::optional<Settings> ReadSettings(std::span<char* const> arguments) {
  Settings settings;
  Given given;
  CLI::App app(
      "Serves stock over gRPC, with Redis for speed and MySQL for safety.\n"
      "Each setting is also a variable (INVENTORYD_MAX_QUEUE) and a key of the --config file.",
      "inventoryd");
  app.option_defaults()->take_last();
  app.allow_extras()->allow_config_extras(CLI::config_extras_mode::error);
  app.set_help_flag();
  Declare(app, given, settings);
  std::vector<std::string> flags = FromEnvironment(app);
  flags.insert(flags.end(), arguments.begin(), arguments.end());
  app.add_flag("--check-config", settings.only_check,
               "Check the settings, connect to nothing, exit")
      ->configurable(false);
  app.set_version_flag("--version", "inventoryd " INVENTORYD_VERSION);
  app.set_help_flag("-h,--help", "Print this help and exit");
  try {
    app.parse(std::vector(flags.rbegin(), flags.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw SetupError(error.what());
    app.exit(error);
    return std::nullopt;
  }
  // CLI11 would quote the value too, which may hold a password.
  for (const std::string& extra : app.remaining()) {
    throw SetupError(extra.starts_with('-') ? "unknown setting " + extra.substr(0, extra.find('='))
                                            : "an argument follows no flag; see --help");
  }

  ResolveServer(given, settings.server);
  ResolveStores(given, settings);
  if (!given.metrics_listen.empty()) {
    settings.metrics_listen = ListenAddress("metrics-listen", given.metrics_listen);
  }
  settings.engine.id_filter_bytes = static_cast<size_t>(given.id_filter_mb) << 20;
  settings.engine.monitor.outage_grace = std::chrono::seconds(given.outage_grace_seconds);
  settings.reconciler.interval = std::chrono::seconds(given.reconcile_interval_seconds);
  return settings;
}

}  // namespace inventoryd
