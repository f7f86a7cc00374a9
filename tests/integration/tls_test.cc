#include <inventoryd/client.h>

#include "integration/certificates.h"
#include "integration/fixture.h"

namespace inventoryd::test {
namespace {

class Tls : public Integration {
 protected:
  DaemonOptions ServingTls(Arguments flags = {}) const {
    flags.insert(flags.end(), {"--tls-cert", server.cert, "--tls-key", server.key});
    DaemonOptions options = Options(flags);
    options.client.tls_ca = ReadFile(authority.cert());
    return options;
  }

  ClientOptions As(const Identity& identity, const std::string& token = "") const {
    return {.token = token,
            .tls_ca = ReadFile(authority.cert()),
            .tls_cert = ReadFile(identity.cert),
            .tls_key = ReadFile(identity.key)};
  }

  Authority authority{"ours"};
  Authority stranger{"theirs"};
  Identity server = authority.Issue("server");
};

// Stands before a store, and notices whether `secret` is ever sent to it in plain text.
class Wiretap {
 public:
  Wiretap(int port, const std::string& secret) : proxy_(port) {
    proxy_.SetHook([this, secret](const Proxy::Chunk& chunk) {
      used_ = true;
      if (chunk.bytes.find(secret) != std::string::npos) leaked_ = true;
      return Proxy::Action::kPass;
    });
  }

  int port() const { return proxy_.port(); }
  void ExpectNoLeak() const {
    EXPECT_TRUE(used_);
    EXPECT_FALSE(leaked_);
  }

 private:
  std::atomic<bool> used_ = false;
  std::atomic<bool> leaked_ = false;
  Proxy proxy_;
};

void ExpectNoConnection(const Daemon& daemon, const ClientOptions& options) {
  const Outcome outcome = Client(daemon.address(), options).GetStatus({});
  EXPECT_EQ(outcome.status.error_code(), grpc::UNAVAILABLE);
  EXPECT_EQ(outcome.reason(), api::REASON_UNSPECIFIED);
}

TEST_F(Tls, ServesOnlyOverTls) {
  Daemon daemon(ServingTls());
  ExpectSale(daemon.client());
  ExpectNoConnection(daemon, {});
  ExpectNoConnection(daemon, {.tls_ca = ReadFile(stranger.cert())});
}

TEST_F(Tls, MutualTlsNamesTheCallerByItsCertificate) {
  DaemonOptions options = ServingTls({"--tls-client-ca", authority.cert()});
  options.client = As(authority.Issue("checkout"));
  Daemon daemon(options);
  ExpectSale(daemon.client());
  daemon.client().AwaitFlushed();
  EXPECT_EQ(Query("SELECT actor FROM inventory_log WHERE kind = 'confirm'"), Rows{{"checkout"}});

  ExpectNoConnection(daemon, {.tls_ca = options.client.tls_ca});
  ExpectNoConnection(daemon, As(stranger.Issue("checkout")));
}

TEST_F(Tls, CertificatesFollowTheirFilesOnceTheyFitTogether) {
  const auto install = [&](const std::string& name, const std::string& from) {
    return files.Write(name, ReadFile(from));
  };
  server = {install("cert", server.cert), install("key", server.key)};
  DaemonOptions options = ServingTls({"--tls-client-ca", install("ca", authority.cert())});
  const ClientOptions old = options.client = As(authority.Issue("checkout"));
  Daemon daemon(options);

  const Identity renewed = stranger.Issue("server");
  install("cert", renewed.cert);
  Await("the warning", [&] { return daemon.Log().contains("keeping the old certificates"); });
  EXPECT_EQ(Client(daemon.address(), old).GetStatus({}).Name(), "OK");

  install("key", renewed.key);
  install("ca", stranger.cert());
  ClientOptions fresh = As(stranger.Issue("checkout"));
  fresh.tls_ca = ReadFile(stranger.cert());
  Await("the new certificates", [&] { return Client(daemon.address(), fresh).GetStatus({}).ok(); });
  ClientOptions withdrawn = old;
  withdrawn.tls_ca = fresh.tls_ca;
  ExpectNoConnection(daemon, withdrawn);
  EXPECT_EQ(daemon.client().GetStatus({}).Name(), "OK") << "an open connection goes on";
}

TEST_F(Tls, WithTokensACertificateIsNotEnough) {
  const std::string token = "0123456789abcdef";
  const Identity identity = authority.Issue("checkout");
  DaemonOptions options = ServingTls({"--tls-client-ca", authority.cert(), "--tokens-file",
                                      files.Write("tokens", "dock warehouse " + token)});
  options.client = As(identity);
  Daemon daemon(options);
  EXPECT_EQ(daemon.client().GetStatus({}).Name(), "UNAUTHENTICATED");
  ExpectNoConnection(daemon, {.token = token, .tls_ca = options.client.tls_ca});

  const auto client = inventoryd::Client::Create({.server = daemon.address(),
                                                  .token = token,
                                                  .tls_ca = authority.cert(),
                                                  .tls_cert = identity.cert,
                                                  .tls_key = identity.key});
  ASSERT_TRUE(client.ok());
  EXPECT_TRUE(client->Call(&inventoryd::Client::Warehouse::Receive, ReceiveOf("tea", 1)).ok());
  EXPECT_EQ(client->Freeze(FreezeOf("order", "tea")).refusal().reason(),
            api::REASON_PERMISSION_DENIED);
}

TEST_F(Tls, IncompleteSettingsNeverServePlainText) {
  const std::string empty = files.Write("empty", "");
  const std::vector<Arguments> cases = {
      {"--tls-cert", server.cert},
      {"--tls-key", server.key},
      {"--tls-client-ca", authority.cert()},
      {"--tls-cert", empty, "--tls-key", empty},
      {"--tls-cert", server.cert, "--tls-key", stranger.Issue("other").key},
      {"--tls-cert", server.cert, "--tls-key", server.key, "--tls-client-ca", empty},
      {"--redis-tls-ca", authority.cert()},  // beside a redis:// URL
      {"--redis-tls-cert", server.cert},
      {"--redis-tls-cert", server.cert, "--redis-tls-key", server.key},
  };
  for (const Arguments& flags : cases) {
    EXPECT_THAT(FailedStart(Options(flags)), HasSubstr("tls-")) << testing::PrintToString(flags);
  }
}

TEST_F(Tls, ToMysqlChecksTheCertificateAndNeverFallsBack) {
  const Identity misnamed = authority.Issue("misnamed", "DNS:elsewhere.invalid");
  const std::string cert = files.Write("mysql.crt", ReadFile(server.cert));
  const std::string key = files.Write("mysql.key", ReadFile(server.key));
  MysqlServer secure({.arguments = {"--ssl-cert=" + cert, "--ssl-key=" + key}});
  const auto options_for = [&](MysqlServer& store, const Wiretap& tap, const Authority& trusted) {
    DaemonOptions options = Options({"--mysql-tls-ca", trusted.cert()});
    options.mysql = MysqlServer::Url(store.CreateDatabase(), tap.port());
    return options;
  };
  const auto expect_refusal = [&](MysqlServer& store, const Authority& trusted) {
    const Wiretap tap(store.port(), MysqlServer::kUser);
    EXPECT_THAT(FailedStart(options_for(store, tap, trusted)), testing::ContainsRegex("TLS|SSL"));
    tap.ExpectNoLeak();
  };
  {
    const Wiretap tap(secure.port(), MysqlServer::kUser);
    ExpectSale(Daemon(options_for(secure, tap, authority)).client());
    tap.ExpectNoLeak();
  }
  expect_refusal(mysql, authority);
  expect_refusal(secure, stranger);

  files.Write("mysql.crt", ReadFile(misnamed.cert));
  files.Write("mysql.key", ReadFile(misnamed.key));
  secure.Restart();
  expect_refusal(secure, authority);
}

TEST_F(Tls, ToRedisChecksTheCertificateAndNeverFallsBack) {
  const std::string password = "redis-password";
  const auto options_for = [&](int port, const Authority& trusted) {
    DaemonOptions options = Options({"--redis-tls-ca", trusted.cert()});
    options.redis = "rediss://:" + password + "@" + LoopbackAddress(port);
    return options;
  };
  if (!HIREDIS_HAS_TLS) {
    EXPECT_THAT(FailedStart(options_for(redis.port(), authority)), HasSubstr("hiredis"));
    return;
  }
  const auto mode_after_sale = [&](const Identity* identity, const Authority& trusted) {
    const int tls_port = FreePort();
    RedisOptions settings{.password = password};
    if (identity != nullptr) {
      settings.config = absl::StrCat("tls-auth-clients no\ntls-port ", tls_port, "\ntls-cert-file ",
                                     identity->cert, "\ntls-key-file ", identity->key);
    }
    const RedisServer store(settings);
    const Wiretap tap(identity != nullptr ? tls_port : store.port(), password);
    database = mysql.CreateDatabase();
    Daemon daemon(options_for(tap.port(), trusted));
    ExpectSale(daemon.client());
    tap.ExpectNoLeak();
    return daemon.client().GetStatus({})->units(0).mode();
  };
  const Identity misnamed = authority.Issue("misnamed", "DNS:elsewhere.invalid");
  EXPECT_EQ(mode_after_sale(&server, authority), api::UnitStatus::MODE_REDIS);
  EXPECT_EQ(mode_after_sale(&server, stranger), api::UnitStatus::MODE_MYSQL);
  EXPECT_EQ(mode_after_sale(&misnamed, authority), api::UnitStatus::MODE_MYSQL);
  EXPECT_EQ(mode_after_sale(nullptr, authority), api::UnitStatus::MODE_MYSQL);
}

TEST_F(Tls, ToRedisSendsACertificateAndTrustsTheUrlsNameForAnAnnouncedAddress) {
  if (!HIREDIS_HAS_TLS) GTEST_SKIP() << "this hiredis has no TLS";
  const auto mode_after_sale = [&](const Identity& of_primary, const Arguments& flags) {
    const auto serving = [&](const Identity& identity, int port) {
      return absl::StrCat("tls-port ", port, "\ntls-cert-file ", identity.cert, "\ntls-key-file ",
                          identity.key, "\ntls-ca-cert-file ", authority.cert(),
                          "\ntls-replication yes");
    };
    const int primary_port = FreePort();
    const int sentinel_port = FreePort();
    const RedisServer primary({.config = serving(of_primary, primary_port)});
    const RedisSentinel sentinel(
        primary_port,
        {.config = serving(authority.Issue("sentinel", "DNS:localhost"), sentinel_port)});
    database = mysql.CreateDatabase();
    DaemonOptions options = Options(flags);
    options.flags.insert(options.flags.end(), {"--redis-tls-ca", authority.cert()});
    options.redis = absl::StrCat("rediss+sentinel://localhost:", sentinel_port, "/main");
    Daemon daemon(options);
    ExpectSale(daemon.client());
    return daemon.client().GetStatus({})->units(0).mode();
  };
  const Identity own = authority.Issue("daemon");
  const Arguments certified = {"--redis-tls-cert", own.cert, "--redis-tls-key", own.key};
  const Identity named = authority.Issue("named", "DNS:localhost");
  const Identity misnamed = authority.Issue("misnamed", "DNS:elsewhere.invalid");
  EXPECT_EQ(mode_after_sale(named, certified), api::UnitStatus::MODE_REDIS);
  EXPECT_EQ(mode_after_sale(named, {}), api::UnitStatus::MODE_MYSQL);
  EXPECT_EQ(mode_after_sale(misnamed, certified), api::UnitStatus::MODE_MYSQL);
}

}  // namespace
}  // namespace inventoryd::test
