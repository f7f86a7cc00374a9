// Times every inventoryctl command on a small and a large input, on servers of its own. It asserts
// no speed.
//
//   inventoryctl_timing [ROWS]    ROWS is the size of the large file; default 100,000
//   inventoryctl_timing SKUS STORES    fills a chain, and times the import of one store's file
#include <format>
#include <fstream>
#include <print>
#include <thread>

#include "support/client.h"
#include "support/daemon.h"
#include "support/mysql_server.h"
#include "support/redis_server.h"

namespace inventoryd::test {
namespace {

constexpr int kMostLines = 2000;

std::string SkuNumbered(int64_t number) {
  return std::format("SKU-{:010}", number * 2'654'435'761 % (int64_t{1} << 32));  // unordered
}

// 0 once the process has ended.
int64_t PeakKilobytes(pid_t pid) {
  const std::string status = ReadFile(std::format("/proc/{}/status", pid));
  const size_t at = status.find("VmHWM:");
  return at == std::string::npos ? 0 : std::stoll(status.substr(at + sizeof("VmHWM:")));
}

class Timing {
 public:
  void Files(int rows) {
    const std::string path = files_.File("stock.csv");
    std::ofstream file(path);
    file << "sku,warehouse,quantity\n";
    for (int i = 0; i < rows; ++i) file << SkuNumbered(i) << ",north," << 100 + i % 900 << "\n";
    file.close();
    const std::string size = std::format("{} rows", rows);
    Time("import --dry-run", size, {"import", path, "--create-warehouses", "--dry-run"});
    Time("import", size, {"import", path, "--create-warehouses"});
    Time("import, again", size, {"import", path});
    Time("import, one new SKU", size,
         {"import", files_.Write("new.csv", std::format("sku,qty\nnew-{},1\n", rows)),
          "--warehouse", "south", "--create-warehouses"});
    Time("export", size, {"export", files_.File("export.csv")});
    Time("stock, all", size, {"stock"});
    Time("flows", size, {"flows"});
    Time("flows --limit 0", size, {"flows", "--limit", "0"});
    Time("reconcile", size, {"reconcile"});
    Time("status", size, {"status"});
    Time("top, one sample", size, {"top", "--count", "1", "--interval", "1ms"});
    Time("units --sku", size, {"units", "--sku", SkuNumbered(0)});
    Time("units 2", size, {"units", "2"});
    Time("units 1", size, {"units", "1"});
  }

  void Chain(int skus, int stores) {
    const auto store_named = [](int number) { return std::format("store-{:04}", number); };
    api::ReceiveRequest delivery;
    const int64_t levels = int64_t{skus} * stores;
    for (int64_t level = 0; level < levels; ++level) {
      api::ReceiveLine& line = *delivery.add_lines();
      line.set_sku(SkuNumbered(level / stores));
      line.set_warehouse(store_named(static_cast<int>(level % stores)));
      line.set_quantity(100);
      if (delivery.lines_size() < kMostLines && level + 1 < levels) continue;
      delivery.set_request_id(std::to_string(level));
      daemon_.client().Receive(delivery).ThrowIfFailed();
      delivery.Clear();
    }
    const auto import = [&](const char* label, int store, int rows, const char* lot) {
      std::string text = "sku,lot,quantity\n";
      for (int i = 0; i < rows; ++i) text += std::format("{},{},90\n", SkuNumbered(i), lot);
      Time(label, std::format("{} x {}", skus, stores),
           {"import", files_.Write("store.csv", text), "--warehouse", store_named(store % stores),
            "--as-of", "now"});
    };
    import("import, one store", 0, skus, "");
    import("the same, a new SKU", 1, skus + 1, "");
    import("the same, in lots", 2, skus, "L1");
  }

  void Orders(int lines) {
    const std::string size = std::format("{} lines", lines);
    const auto with_lines = [&](Arguments command, const char* suffix = "=1") {
      for (int i = 0; i < lines; ++i) command.push_back(SkuNumbered(i) + suffix);
      return command;
    };
    const std::string id = std::to_string(lines);
    Time("receive", size, with_lines({"receive", "--warehouse", "north"}));
    Time("stock", size, with_lines({"stock"}, ""));
    Time("freeze", size, with_lines({"freeze", "sold-" + id}));
    Time("confirm", size, {"confirm", "sold-" + id});
    Time("reservation", size, {"reservation", "sold-" + id});
    Time("freeze, second", size, with_lines({"freeze", "released-" + id}));
    Time("release", size, {"release", "released-" + id});
    Time("transfer create", size,
         with_lines({"transfer", "create", id, "--from", "north", "--to", "south"}));
    for (const std::string step : {"approve", "ship", "receive", "complete", "show"}) {
      Time("transfer " + step, size, {"transfer", step, id});
    }
    Time("transfer list", size, {"transfer", "list"});
  }

 private:
  void Time(const std::string& label, const std::string& size, Arguments arguments) {
    daemon_.client().AwaitFlushed(std::chrono::minutes(10));
    arguments.insert(arguments.begin(), {INVENTORYCTL, "--server", daemon_.address()});
    const std::string errors = files_.Write("errors", "");
    const auto start = std::chrono::steady_clock::now();
    Process process(arguments, {.error_file = errors});
    int64_t peak = 0;
    while (process.Running()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      peak = std::max(peak, PeakKilobytes(process.pid()));
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    if (process.Wait() != 0) throw std::runtime_error(label + " failed: " + ReadFile(errors));
    std::print("{:22} {:>14} {:9.3f} s {:6} MB\n", label, size, spent.count(), peak / 1024);
    std::fflush(stdout);
  }

  TempDir files_;
  RedisServer redis_;
  MysqlServer mysql_{{.buffer_pool_mb = 1024, .redo_log_mb = 512}};
  Daemon daemon_{{.redis = redis_.url(), .mysql = mysql_.Url(mysql_.CreateDatabase())}};
};

}  // namespace
}  // namespace inventoryd::test

int main(int argc, char** argv) {
  using inventoryd::test::kMostLines;
  const int rows = argc > 1 ? std::atoi(argv[1]) : 100'000;
  const int stores = argc > 2 ? std::atoi(argv[2]) : 1;
  if (argc > 3 || rows < kMostLines || stores < 1) {
    std::fputs("Usage: inventoryctl_timing [ROWS | SKUS STORES], with at least 2000 rows or SKUs\n",
               stderr);
    return 2;
  }
  try {
    inventoryd::test::Timing timing;
    if (argc > 2) {
      timing.Chain(rows, stores);
      return 0;
    }
    timing.Files(10);
    timing.Orders(1);
    timing.Files(rows);
    timing.Orders(kMostLines);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
