#include "simulation/calendar.h"

#include <array>
#include <ctime>

namespace inventoryd::test::simulation {
namespace {

constexpr std::chrono::hours kOpeningHour(6);
constexpr std::chrono::hours kNightHour(22);

}  // namespace

std::string Spell(Date date) {
  const time_t midnight = std::chrono::system_clock::to_time_t(date);
  tm fields{};
  std::array<char, 16> text{};
  std::strftime(text.data(), text.size(), "%F", gmtime_r(&midnight, &fields));
  return text.data();
}

google::protobuf::Timestamp NightAfter(Date date) {
  google::protobuf::Timestamp night;
  night.set_seconds(std::chrono::system_clock::to_time_t(date + kNightHour));
  return night;
}

Date Today(const MysqlServer& mysql) { return std::chrono::floor<std::chrono::days>(mysql.Now()); }

void SkipToMorning(MysqlServer& mysql) {
  const auto now = std::chrono::floor<std::chrono::seconds>(mysql.Now());
  const Date today = std::chrono::floor<std::chrono::days>(now);
  mysql.AdvanceClock(today + std::chrono::days(1) + kOpeningHour - now);
}

void AwaitMorning(const Client& client, Date today) {
  // A count from the future is refused, so this one shows what time the daemon thinks it is.
  auto probe = Parse<api::CountRequest>(R"(request_id: 'clock' dry_run: true create_missing: true
      lines { sku: 'clock' warehouse: 'north' on_hand: 0 })");
  probe.mutable_as_of()->set_seconds(std::chrono::system_clock::to_time_t(today + kOpeningHour));
  Await("the daemon to follow the clock", [&] { return client.Count(probe).ok(); });
}

}  // namespace inventoryd::test::simulation
