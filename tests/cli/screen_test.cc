// What is shown for a status that no real daemon could be made to give on cue.
#include <google/protobuf/struct.pb.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "cli/fixture.h"
#include "inventory/v1/inventory.grpc.pb.h"

namespace inventoryd::test {
namespace {

// Answers GetStatus from a script, in which an empty entry is an outage.
class ScriptedAdmin : public api::AdminService::Service {
 public:
  explicit ScriptedAdmin(std::vector<std::string> script) : script_(std::move(script)) {
    server_ = grpc::ServerBuilder()
                  .AddListeningPort(address_, grpc::InsecureServerCredentials())
                  .RegisterService(this)
                  .BuildAndStart();
  }

  grpc::Status GetStatus(grpc::ServerContext* /*context*/, const api::GetStatusRequest* /*request*/,
                         api::GetStatusResponse* response) override {
    const std::string& entry = script_[next_++ % script_.size()];
    if (entry.empty()) return {grpc::StatusCode::UNAVAILABLE, "gone\x1b[2J"};
    ParseInto(entry, *response);
    return grpc::Status::OK;
  }

  RunResult Ctl(const Arguments& arguments) { return RunProgram(CtlCommand(address_, arguments)); }

 private:
  std::vector<std::string> script_;
  std::atomic<size_t> next_ = 0;
  std::string address_ = LoopbackAddress(FreePort());
  std::unique_ptr<grpc::Server> server_;
};

std::string StatusAfter(int fast_calls, int slow_calls) {
  const std::string calls = std::to_string(fast_calls + slow_calls);
  return "mysql_reachable: true units { mode: MODE_REDIS unflushed_flows: 5 } "
         "units { unit: 1 mode: MODE_MYSQL unflushed_flows: 2 } traffic { calls: " +
         calls + " operations: " + calls +
         "0 latency { up_to_seconds: 0.001 calls: " + std::to_string(fast_calls) +
         " } latency { up_to_seconds: 0.101 calls: " + std::to_string(slow_calls) +
         " } latency { up_to_seconds: inf } }";
}

TEST(Screen, TopMeasuresEachIntervalAndLeavesGapsForOutagesAndRestarts) {
  ScriptedAdmin daemon(
      {StatusAfter(0, 5000), StatusAfter(80, 5020), "", StatusAfter(90, 5020), StatusAfter(1, 0)});
  std::istringstream lines(daemon.Ctl({"top", "-n", "4", "--interval", "10ms", "--json"}).out);
  std::vector<google::protobuf::Struct> samples;
  for (std::string line; std::getline(lines, line);) {
    samples.push_back(FromJson<google::protobuf::Struct>(line));
  }
  ASSERT_EQ(samples.size(), 4);
  const auto number = [&](const char* key) { return samples[0].fields().at(key).number_value(); };
  EXPECT_NEAR(number("p50_seconds"), 0.001 * 50 / 80, 1e-9);
  EXPECT_NEAR(number("p99_seconds"), 0.001 + 0.1 * 19 / 20, 1e-9);
  EXPECT_NEAR(number("operations_per_second") / number("calls_per_second"), 10, 1e-9);
  EXPECT_EQ(number("backlog"), 7);
  EXPECT_EQ(samples[0].fields().at("mode").string_value(), "mixed");
  EXPECT_EQ(samples[1].fields().at("mode").string_value(), "unreachable");
  for (const int gap : {1, 2, 3}) {
    EXPECT_TRUE(samples[gap].fields().at("calls_per_second").has_null_value()) << gap;
  }
}

TEST(Screen, TopPlotsFromZeroToThePeak) {
  ScriptedAdmin daemon({StatusAfter(0, 0), StatusAfter(0, 0), StatusAfter(9, 0)});
  EXPECT_THAT(daemon.Ctl({"top", "-n", "2", "--interval", "10ms"}).out,
              ContainsRegex("calls/s +[0-9,]+ +[0-9,]+  ▁█\n"));
}

TEST(Screen, TextFromTheServerCannotControlTheTerminal) {
  const std::string hostile = R"("\033]0;x\007\302\233\177\r")";
  const std::string status = "version: " + hostile + " alerts: " + hostile +
                             " units { last_error: " + hostile + " redis_node: " + hostile + " }";
  ScriptedAdmin daemon({status});
  for (const Arguments& command : std::vector<Arguments>{
           {"status"}, {"units"}, {"top", "-n", "1", "--interval", "1ms"}, {"status", "--json"}}) {
    const std::string out = daemon.Ctl(command).out;
    EXPECT_THAT(out, HasSubstr("]0;x"));
    EXPECT_EQ(out.find_first_of("\x1b\a\x9b\x7f\r"), std::string::npos) << out;
  }
  EXPECT_EQ(FromJson<api::GetStatusResponse>(daemon.Ctl({"status", "--json"}).out).version(),
            Parse<api::GetStatusResponse>(status).version());
  EXPECT_THAT(ScriptedAdmin({""}).Ctl({"status"}), Ends(3, R"(gone\x1b[2J)"));
}

}  // namespace
}  // namespace inventoryd::test
