// TEST_SEED and TEST_ROUNDS widen the search.
#include <absl/strings/escaping.h>

#include <limits>
#include <random>
#include <set>

#include "integration/fixture.h"
#include "integration/raw_calls.h"

namespace inventoryd::test {
namespace {

using google::protobuf::FieldDescriptor;

// Fills any request by reflection. Most values are plausible, so that calls get past validation.
class RequestMaker {
 public:
  explicit RequestMaker(uint32_t seed) : random_(seed) {}

  std::string Request(const Method& method) {
    const auto* type = google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(
        method.request_type);
    const std::unique_ptr<google::protobuf::Message> request(
        google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
    Fill(*request);
    return request->SerializeAsString();
  }

  // Noise, or a request that was cut short or had a byte changed.
  std::string Garbage(const Method& method) {
    std::string bytes = Request(method) + "\n";
    if (OneIn(3)) return bytes.substr(0, Below(bytes.size()));
    if (OneIn(2)) {
      bytes.pop_back();
      if (!bytes.empty()) bytes[Below(bytes.size())] = static_cast<char>(random_());
      return bytes;
    }
    bytes.resize(Below(200));
    for (char& byte : bytes) byte = static_cast<char>(random_());
    return bytes;
  }

 private:
  static constexpr size_t kOddValueRate = 15;

  size_t Below(size_t bound) { return random_() % bound; }
  bool OneIn(size_t chances) { return Below(chances) == 0; }
  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

  int64_t NumberFor(std::string_view field) {
    using Limits = std::numeric_limits<int64_t>;
    if (OneIn(kOddValueRate)) {
      return Pick<int64_t>({0, -1, 1'000'000'000'000, 1'000'000'000'001, 253'402'300'800,
                            std::numeric_limits<int32_t>::max(), Limits::max(), Limits::min()});
    }
    if (field == "seconds") return Pick<int64_t>({1, 3600});
    return 1 + static_cast<int64_t>(Below(3));
  }

  std::string TextFor(std::string_view field) {
    if (OneIn(kOddValueRate)) {
      return Pick<std::string>({"", " x", "'; DROP TABLE sku; --", "\\", "%_", "{x}", "%s{}",
                                "茶🍵", std::string("a\0b", 3), "\n", std::string(128, 'x'),
                                std::string(70'000, 'x'), "0000-00-00", "9999-12-31"});
    }
    if (field == "request_id") return std::to_string(random_());
    if (field == "lot_expiry") return Pick<std::string>({"", "2001-01-01", "2999-01-01"});
    if (field == "lot" || field == "page_token" || field == "cursor") return OneIn(4) ? "1" : "";
    if (field == "paths") return Pick<std::string>({"kind", "priority", "safety_stock"});
    return std::to_string(Below(field.ends_with("_id") ? 20 : 3));
  }

  void Fill(google::protobuf::Message& message) {
    for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
      const FieldDescriptor& field = *message.GetDescriptor()->field(i);
      // The fields that a call needs come first in each message.
      if (i < 2 ? OneIn(10) : OneIn(2)) continue;
      for (size_t n = field.is_repeated() ? 1 + Below(2) : 1; n > 0; --n) Add(message, field);
    }
  }

  void Add(google::protobuf::Message& message, const FieldDescriptor& field) {
    const google::protobuf::Reflection& access = *message.GetReflection();
    const std::string_view name = field.name();
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_MESSAGE:
        return Fill(field.is_repeated() ? *access.AddMessage(&message, &field)
                                        : *access.MutableMessage(&message, &field));
      case FieldDescriptor::CPPTYPE_STRING:
        return field.is_repeated() ? access.AddString(&message, &field, TextFor(name))
                                   : access.SetString(&message, &field, TextFor(name));
      case FieldDescriptor::CPPTYPE_INT64:
        return access.SetInt64(&message, &field, NumberFor(name));
      case FieldDescriptor::CPPTYPE_INT32:
        return access.SetInt32(&message, &field, static_cast<int32_t>(NumberFor(name)));
      case FieldDescriptor::CPPTYPE_BOOL:
        return access.SetBool(&message, &field, OneIn(2));
      case FieldDescriptor::CPPTYPE_ENUM:  // one value past the last is unknown to the daemon
        return access.SetEnumValue(&message, &field,
                                   static_cast<int>(Below(field.enum_type()->value_count() + 1)));
      default:
        throw std::runtime_error("no random values yet for the type of " + std::string(name));
    }
  }

  std::mt19937 random_;
};

class RandomRequests : public Integration {
 protected:
  void TearDown() override {
    ASSERT_TRUE(daemon.Running()) << daemon.Log();
    EXPECT_EQ(daemon.client().Reconcile({})->DebugString(), api::ReconcileResponse().DebugString());
    EXPECT_THAT(daemon.client().GetStatus({})->alerts(), testing::IsEmpty());
    EXPECT_EQ(daemon.Stop(), 0) << daemon.Log();
  }

  // Whatever was sent, the answer is a success or a refusal that blames the request.
  bool Succeeds(const Method& method, const std::string& request) {
    const Outcome outcome = CallRaw(daemon.client(), method, {request});
    EXPECT_TRUE(outcome.ok() ||
                (outcome.reason() != api::REASON_UNSPECIFIED && !outcome.unknown() &&
                 outcome.reason() != api::REASON_DAMAGED_DATA))
        << method.name << " gave " << outcome.Name() << " " << outcome.refusal.message() << " for "
        << absl::CHexEscape(request.substr(0, 1000));
    return outcome.ok();
  }

  Daemon daemon{Options()};
  std::vector<Method> methods = ReflectApi(daemon.client());
  RequestMaker maker{static_cast<uint32_t>(std::stoul(EnvironmentOr("TEST_SEED", "1")))};
  int rounds = std::stoi(EnvironmentOr("TEST_ROUNDS", "200"));
};

TEST_F(RandomRequests, WellFormedOnesGetProperAnswersOnBothPaths) {
  std::set<std::string> succeeded;
  for (int round = 0; round < rounds && !HasFailure(); ++round) {
    if (round == rounds * 2 / 3) redis.Kill();
    for (const Method& method : methods) {
      // It sends every unit to MySQL for a while, which would leave Redis hardly tested.
      if (method.name == "SetUnits" && round < rounds / 2) continue;
      if (Succeeds(method, maker.Request(method))) succeeded.insert(method.name);
    }
  }
  EXPECT_GT(succeeded.size(), methods.size() * 3 / 4) << testing::PrintToString(succeeded);
}

TEST_F(RandomRequests, GarbageIsRefused) {
  for (const Method& method : methods) {
    EXPECT_EQ(CallRaw(daemon.client(), method, {"\xff\xff\xff"}).Name(), "INVALID_REQUEST");
    const Outcome without_request = CallRaw(daemon.client(), method, {});
    EXPECT_FALSE(without_request.ok() || without_request.unknown()) << method.name;
    for (int round = 0; round < rounds / 4 && !HasFailure(); ++round) {
      Succeeds(method, maker.Garbage(method));
    }
  }
}

}  // namespace
}  // namespace inventoryd::test
