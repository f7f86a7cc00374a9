#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <regex>

#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

using Settings = Integration;

constexpr char kSampleSettings[] = SOURCE_FOLDER "/config/inventoryd.toml";

RunResult CheckConfig(const Arguments& flags, const Environment& environment = {}) {
  Arguments command = {DaemonProgram(), "--check-config"};
  command.insert(command.end(), flags.begin(), flags.end());
  return RunProgram(command, {.environment = environment});
}

TEST_F(Settings, VersionIsTheProjects) {
  const RunResult result = RunProgram({DaemonProgram(), "--version"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, HasSubstr(PROJECT_VERSION));
  EXPECT_EQ(Daemon(Options()).client().GetStatus({})->version(), PROJECT_VERSION);
}

TEST_F(Settings, ComeFromVariables) {
  Daemon daemon({.environment = {{"INVENTORYD_REDIS", redis.url()},
                                 {"INVENTORYD_MYSQL", mysql.Url(database)}}});
  daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS);
  ExpectSale(daemon.client());
}

TEST_F(Settings, FlagOverridesVariableOverridesFile) {
  const std::string by_variable = mysql.CreateDatabase();
  const std::string by_flag = mysql.CreateDatabase();
  const std::string file = files.Write(
      "settings.toml", "redis = \"" + redis.url() + "\"\nmysql = \"" + mysql.Url(database) + "\"");
  const auto used = [&](const std::string& name) {
    return !mysql.Query(name, "SHOW TABLES").empty();
  };
  DaemonOptions options{.mysql = mysql.Url(by_flag),
                        .flags = {"--config", file},
                        .environment = {{"INVENTORYD_MYSQL", mysql.Url(by_variable)}}};

  Daemon(options).Stop();
  EXPECT_TRUE(used(by_flag) && !used(by_variable) && !used(database));
  options.mysql.clear();
  Daemon(options).Stop();
  EXPECT_TRUE(used(by_variable) && !used(database));
  options.environment.clear();
  Daemon(options).Stop();
  EXPECT_TRUE(used(database));
}

TEST_F(Settings, SampleFileIsValidAndHasEveryFlag) {
  const std::string sample = ReadFile(kSampleSettings);
  const std::string uncommented =
      std::regex_replace(sample, std::regex("\n# ([a-z-]+ = )"), "\n$1");
  for (const std::string& text : {sample, uncommented}) {
    const RunResult result = CheckConfig({"--config", files.Write("settings.toml", text)});
    EXPECT_EQ(result.exit_code, 0) << result.err;
  }

  const std::string help = RunProgram({DaemonProgram(), "--help"}).out;
  const std::regex flag("\n +--([a-z-]+)");
  std::vector<std::string> not_in_sample;
  for (std::sregex_iterator it(help.begin(), help.end(), flag), end; it != end; ++it) {
    const std::string name = (*it)[1];
    if (uncommented.find("\n" + name + " = ") == std::string::npos) not_in_sample.push_back(name);
  }
  EXPECT_THAT(not_in_sample, testing::UnorderedElementsAre("config", "check-config", "version"));
}

TEST_F(Settings, UnknownNamesAreRefused) {
  const std::string file = files.Write("settings.toml", "max-bakclog = 5\n");
  EXPECT_THAT(FailedStart(Options({"--config", file})), HasSubstr("max-bakclog"));
  EXPECT_THAT(FailedStart(Options({"--max-bakclog", "5"})), HasSubstr("max-bakclog"));
  EXPECT_THAT(FailedStart(Options({"--config", files.File("absent")})), HasSubstr("absent"));

  DaemonOptions options = Options();
  options.environment = {{"INVENTORYD_MAX_BAKCLOG", "5"}};
  EXPECT_THAT(FailedStart(options), HasSubstr("INVENTORYD_MAX_BAKCLOG"));
}

TEST_F(Settings, MissingStoresAreNamed) {
  EXPECT_THAT(FailedStart({.redis = redis.url()}), HasSubstr("mysql"));
  EXPECT_THAT(FailedStart({.mysql = mysql.Url(database)}), HasSubstr("redis"));
}

TEST_F(Settings, BadValuesAreNamedWhereverTheyAreGiven) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"listen", "127.0.0.1"},
      {"listen", "127.0.0.1:70000"},
      {"metrics-listen", "127.0.0.1:http"},
      {"redis", "http://127.0.0.1"},
      {"redis", "redis://127.0.0.1:port"},
      {"redis", "redis+sentinel://" + redis.address()},
      {"mysql", "mysql://user@" + mysql.address()},
      {"redis-timeout-ms", "0"},
      {"redis-timeout-ms", "soon"},
      {"max-backlog", "-1"},
      {"max-queue", "99999999999999999999"},
      {"outage-grace-seconds", "1.5"},
      {"allow-anonymous", "perhaps"},
      {"log-level", "loud"},
      {"log-format", "xml"},
      {"tokens-file", files.File("absent")},
      {"mysql-password-file", files.File("absent")},
      {"mysql-tls-ca", files.File("absent")},
  };
  for (const auto& [key, value] : cases) {
    const std::string variable =
        "INVENTORYD_" + absl::AsciiStrToUpper(absl::StrReplaceAll(key, {{"-", "_"}}));
    Environment stores = {{"INVENTORYD_REDIS", redis.url()},
                          {"INVENTORYD_MYSQL", mysql.Url(database)}};
    stores.erase(variable);
    Environment with_variable = stores;
    with_variable[variable] = value;
    const std::string file = files.Write("settings.toml", absl::StrCat(key, " = \"", value, "\""));

    for (const RunResult& result :
         {CheckConfig({absl::StrCat("--", key, "=", value)}, stores),
          CheckConfig({}, with_variable), CheckConfig({"--config", file}, stores)}) {
      EXPECT_NE(result.exit_code, 0) << key << " = " << value;
      EXPECT_THAT(result.err, AnyOf(HasSubstr(key), HasSubstr(variable))) << value;
    }
  }
}

// The settings are judged before any store is asked, so the wildcard address is never bound here.
TEST_F(Settings, WideAddressNeedsCredentialsBeforeAnyConnection) {
  Proxy stores(mysql.port());
  std::atomic<bool> contacted = false;
  stores.SetHook([&](const Proxy::Chunk&) {
    contacted = true;
    return Proxy::Action::kCut;
  });
  const Environment environment = {{"INVENTORYD_REDIS", "redis://" + stores.address()},
                                   {"INVENTORYD_MYSQL", MysqlServer::Url(database, stores.port())}};
  const std::string port = std::to_string(FreePort());
  const std::string tokens = files.Write("tokens", "shop orders 0123456789abcdef\n");

  for (const std::string& address : {"0.0.0.0:" + port, "[::]:" + port}) {
    EXPECT_THAT(FailedStart({.flags = {"--listen", address}, .environment = environment}),
                HasSubstr("allow-anonymous"));
    EXPECT_NE(CheckConfig({"--listen", address}, environment).exit_code, 0);
    EXPECT_EQ(CheckConfig({"--listen", address, "--allow-anonymous"}, environment).exit_code, 0);
    EXPECT_EQ(CheckConfig({"--listen", address, "--tokens-file", tokens}, environment).exit_code,
              0);
  }
  for (const std::string& address : {"127.0.0.1:" + port, "localhost:" + port, "[::1]:" + port}) {
    EXPECT_EQ(CheckConfig({"--listen", address}, environment).exit_code, 0) << address;
  }
  EXPECT_FALSE(contacted);
}

TEST_F(Settings, PasswordsComeFromFilesOrEncodedUrls) {
  const std::string password = "p@ss:w/o%rd#?,";
  const std::string encoded = "p%40ss%3Aw%2Fo%25rd%23%3F%2C";
  const RedisServer guarded({.password = password});
  Query("CREATE USER odd IDENTIFIED BY '" + password + "'; GRANT ALL ON " + database + ".* TO odd");
  const std::string place = "@" + mysql.address() + "/" + database;
  const std::string file = files.Write("password", password + "\n");
  const DaemonOptions in_files{
      .redis = "redis://" + guarded.address(),
      .mysql = "mysql://odd" + place,
      .flags = {"--redis-password-file", file, "--mysql-password-file", file}};
  const DaemonOptions in_urls{.redis = "redis://:" + encoded + "@" + guarded.address(),
                              .mysql = "mysql://odd:" + encoded + place};

  for (const DaemonOptions& options : {in_files, in_urls}) {
    Daemon daemon(options);
    daemon.client().AwaitMode(api::UnitStatus::MODE_REDIS);
    ExpectSale(daemon.client(), "tea" + std::to_string(daemon.port()));
    EXPECT_EQ(daemon.client().GetStatus({})->units(0).mode(), api::UnitStatus::MODE_REDIS);
  }
}

TEST_F(Settings, NoSecretReachesTheLog) {
  const std::string secret = "very-secret-password";
  const auto no_secret = AllOf(Not(HasSubstr(secret)), Not(HasSubstr(MysqlServer::kPassword)));
  RedisServer guarded({.password = secret});
  DaemonOptions options = Options({"--log-level", "debug", "--tokens-file",
                                   files.Write("tokens", "root admin " + secret + "\n")});
  options.redis = guarded.url();
  options.client.token = secret;
  Daemon daemon(options);
  ExpectSale(daemon.client());
  EXPECT_EQ(Client(daemon.address(), {.token = secret + "!"}).GetStatus({}).Name(),
            "UNAUTHENTICATED");
  guarded.Kill();
  ExpectSale(daemon.client(), "coffee");
  EXPECT_THAT(daemon.client().GetStatus({})->DebugString(), no_secret);
  daemon.Stop();
  EXPECT_THAT(daemon.Log(), AllOf(Not(testing::IsEmpty()), no_secret));

  const std::string login = std::string(MysqlServer::kUser) + ":" + secret + "@";
  for (const std::string& url : {"mysql://" + login + mysql.address() + "/" + database,
                                 "mysql://" + login + "127.0.0.1:port/" + database,
                                 "postgres://" + login + mysql.address() + "/" + database}) {
    EXPECT_THAT(FailedStart({.redis = redis.url(), .mysql = url}), no_secret);
  }
  EXPECT_THAT(FailedStart(Options({"--myslq", mysql.Url(database)})), no_secret);
  EXPECT_THAT(FailedStart(Options({"--tokens-file", files.Write("bad", "root " + secret)})),
              no_secret);
}

TEST_F(Settings, JsonLogHasOneObjectALine) {
  Daemon daemon(Options({"--log-format", "json", "--log-level", "debug"}));
  ExpectSale(daemon.client());
  redis.Kill();
  ExpectSale(daemon.client(), "coffee");
  daemon.Stop();
  DaemonOptions quoted = Options({"--log-format", "json"});
  quoted.mysql = mysql.Url("inventory%22%5C%0Aabsent");  // MySQL's error repeats this name

  const std::vector<std::string> lines = LinesOf(daemon.Log() + FailedStart(quoted));
  ASSERT_GE(lines.size(), 3);
  for (const std::string& line : lines) {
    google::protobuf::Struct record;
    ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(line, &record).ok()) << line;
    for (const char* field : {"time", "level", "message"}) {
      EXPECT_TRUE(record.fields().contains(field)) << line;
    }
  }
  EXPECT_THAT(lines.back(), HasSubstr("absent"));
}

}  // namespace
}  // namespace inventoryd::test
