// Times every inventoryctl command on a small and a large input, on servers of its own. It asserts
// no speed.
//
//   inventoryctl_timing [ROWS]    ROWS is the size of the large file; default 100,000
//   inventoryctl_timing ROWS --imports    only the imports, with the file as a workbook too
//   inventoryctl_timing SKUS STORES    fills a chain, and times the import of one store's file
#include <absl/strings/numbers.h>

#include <format>
#include <fstream>
#include <mutex>
#include <print>
#include <thread>

#include "cli/workbook_writer.h"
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

// 200 calls a second by the clock: a Freeze of one of the first SKUs, and then its Release.
class Buyers {
 public:
  explicit Buyers(const Client& client) {
    for (int buyer = 0; buyer < kBuyers; ++buyer)
      threads_.emplace_back(
          [this, &client, buyer](const std::stop_token& stop) { Buy(client, buyer, stop); });
  }

  // In milliseconds, from when each call was due.
  double StopForP99() {
    threads_.clear();
    if (failed_) throw std::runtime_error("an order failed");
    std::ranges::sort(waits_);
    return waits_.empty() ? 0 : waits_[waits_.size() * 99 / 100];
  }

 private:
  static constexpr int kBuyers = 10;
  static constexpr std::chrono::milliseconds kPause{50};

  void Buy(const Client& client, int buyer, const std::stop_token& stop) {
    auto due = std::chrono::steady_clock::now() + kPause * buyer / kBuyers;
    std::string id;
    for (int call = 0; !stop.stop_requested() || call % 2 == 1; ++call, due += kPause) {
      std::this_thread::sleep_until(due);
      if (call % 2 == 0) id = std::format("{}-{}", buyer, due.time_since_epoch().count());
      const std::string order = std::format("reservation_id: '{}' ", id);
      const bool ok =
          call % 2 == 1
              ? client.Release(Parse<api::ReleaseRequest>(order)).ok()
              : client
                    .Freeze(Parse<api::FreezeRequest>(std::format(
                        "{} lines {{ sku: '{}' quantity: 1 }}", order, SkuNumbered(buyer))))
                    .ok();
      const std::lock_guard lock(mutex_);
      failed_ |= !ok;
      waits_.push_back(
          std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - due)
              .count());
    }
  }

  std::mutex mutex_;
  std::vector<double> waits_;
  bool failed_ = false;
  std::vector<std::jthread> threads_;
};

// As a spreadsheet saves it, with each text once and each cell's name.
void WriteAsWorkbook(const std::string& path, int rows) {
  WorkbookXml book{.texts = "<si><t>north</t></si>"};
  std::string sheet = SheetData({"sku|warehouse|quantity"});
  sheet.erase(sheet.rfind('<'));
  for (int i = 0; i < rows; ++i) {
    book.texts += std::format("<si><t>{}</t></si>", SkuNumbered(i));
    sheet += std::format(
        R"(<row r="{0}" spans="1:3"><c r="A{0}" t="s"><v>{1}</v></c><c r="B{0}" t="s"><v>0</v></c>)"
        R"(<c r="C{0}"><v>{2}</v></c></row>)",
        i + 2, i + 1, 100 + i % 900);
  }
  book.sheets.push_back({"Stock", sheet + "</sheetData>"});
  WriteWorkbook(path, book);
}

class Timing {
 public:
  void Imports(int rows) {
    const std::string path = files_.File("stock.csv");
    std::ofstream file(path);
    file << "sku,warehouse,quantity\n";
    for (int i = 0; i < rows; ++i) file << SkuNumbered(i) << ",north," << 100 + i % 900 << "\n";
    file.close();
    const std::string size = std::format("{} rows", rows);
    Time("import --dry-run", size,
         {"import", path, "--create-warehouses", "--figure", "unsold", "--dry-run"});
    Time("import", size, {"import", path, "--create-warehouses", "--figure", "unsold"}, has_stock_);
    has_stock_ = true;
    Time("import, unchanged", size, {"import", path, "--figure", "unsold"}, /*beside_orders=*/true);
    WriteAsWorkbook(files_.File("stock.xlsx"), rows);
    Time("the same, a workbook", size, {"import", files_.File("stock.xlsx"), "--figure", "unsold"},
         /*beside_orders=*/true);
    Time("import, one new SKU", size,
         {"import", files_.Write("new.csv", std::format("sku,qty\nnew-{},1\n", rows)),
          "--warehouse", "south", "--create-warehouses"});
  }

  void Lists(int rows) {
    const std::string size = std::format("{} rows", rows);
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
  void Time(const std::string& label, const std::string& size, Arguments arguments,
            bool beside_orders = false) {
    daemon_.client().AwaitFlushed(std::chrono::minutes(10));
    arguments.insert(arguments.begin(), {INVENTORYCTL, "--server", daemon_.address()});
    const std::string errors = files_.Write("errors", "");
    std::optional<Buyers> buyers;
    if (beside_orders) buyers.emplace(daemon_.client());
    const auto start = std::chrono::steady_clock::now();
    Process process(arguments, {.error_file = errors});
    int64_t peak = 0;
    while (process.Running()) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      peak = std::max(peak, PeakKilobytes(process.pid()));
    }
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    if (process.Wait() != 0) throw std::runtime_error(label + " failed: " + ReadFile(errors));
    std::print("{:22} {:>14} {:9.3f} s {:6} MB, daemon {:4} MB{}\n", label, size, spent.count(),
               peak / 1024, PeakKilobytes(daemon_.process().pid()) / 1024,
               buyers ? std::format(", orders' p99 {:.1f} ms", buyers->StopForP99()) : "");
    std::fflush(stdout);
  }

  bool has_stock_ = false;
  TempDir files_;
  RedisServer redis_;
  MysqlServer mysql_{{.buffer_pool_mb = 1024, .redo_log_mb = 512}};
  Daemon daemon_{{.redis = redis_.url(), .mysql = mysql_.Url(mysql_.CreateDatabase())}};
};

}  // namespace
}  // namespace inventoryd::test

int main(int argc, char** argv) {
  using inventoryd::test::kMostLines;
  const auto number = [](const char* text) {
    int value = 0;
    return absl::SimpleAtoi(text, &value) ? value : 0;
  };
  const int rows = argc > 1 ? number(argv[1]) : 100'000;
  const bool only_imports = argc > 2 && argv[2] == std::string_view("--imports");
  const int stores = argc > 2 && !only_imports ? number(argv[2]) : 1;
  if (argc > 3 || rows < kMostLines || stores < 1) {
    std::fputs(
        "Usage: inventoryctl_timing [ROWS [--imports] | SKUS STORES], with at least 2000 rows or "
        "SKUs\n",
        stderr);
    return 2;
  }
  try {
    inventoryd::test::Timing timing;
    if (argc > 2 && !only_imports) {
      timing.Chain(rows, stores);
      return 0;
    }
    for (const auto& [size, lines] : {std::pair(10, 1), std::pair(rows, kMostLines)}) {
      timing.Imports(size);
      if (only_imports) continue;
      timing.Lists(size);
      timing.Orders(lines);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
