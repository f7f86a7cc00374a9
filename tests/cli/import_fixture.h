#pragma once

#include <google/protobuf/struct.pb.h>

#include <thread>

#include "cli/fixture.h"

namespace inventoryd::test {

using namespace std::chrono_literals;

class Import : public CtlTest {
 protected:
  // The file system's clock is coarse, so the time is set to keep the order of events.
  std::string File(const std::string& text, std::chrono::seconds age = 0s) {
    std::string path = files.Write(std::to_string(++written_) + ".csv", text);
    std::this_thread::sleep_for(kClockSlack);
    std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now() - age);
    std::this_thread::sleep_for(kClockSlack);
    return path;
  }

  void Sell(const std::string& line) { Ok({"freeze", std::to_string(++sold_), line, "--confirm"}); }

  // Imports the file, and returns the import's id.
  std::string IdOfImport(const std::string& file, Arguments flags = {}) {
    flags.insert(flags.begin(), {"--json", "import", file});
    return FromJson<google::protobuf::Struct>(Ok(flags)).fields().at("id").string_value();
  }

  int64_t SumOfTable(const std::string& column) {
    daemon.client().AwaitFlushed();
    return Mysql().QueryNumber(database, "SELECT SUM(" + column + ") FROM inventory");
  }

 private:
  // The daemon follows MySQL's clock to about a round trip.
  static constexpr auto kClockSlack = 20ms;
  int written_ = 0;
  int sold_ = 0;
};

inline std::string NumberedRows(int count, int quantity = 10) {
  std::string text = "sku,qty\n";
  for (int i = 0; i < count; ++i)
    text += "item-" + std::to_string(10'000 + i) + "," + std::to_string(quantity) + "\n";
  return text;
}

}  // namespace inventoryd::test
