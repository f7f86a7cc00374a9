// Made-up orders of one item each, patched into requests that are serialised once.
#pragma once

#include <deque>
#include <functional>
#include <limits>

#include "bench/ledger.h"
#include "bench/load.h"

namespace inventoryd::bench {

inline constexpr std::string_view kFreezePath = "/inventory.v1.InventoryService/Freeze";
inline constexpr std::string_view kConfirmPath = "/inventory.v1.InventoryService/Confirm";
inline constexpr std::string_view kReleasePath = "/inventory.v1.InventoryService/Release";
inline constexpr std::string_view kBatchPath = "/inventory.v1.InventoryService/Batch";
inline constexpr std::string_view kGetStockPath = "/inventory.v1.InventoryService/GetStock";

inline constexpr int kBatchSize = 250;

enum class Popularity {
  kInTurn,
  kZipf,  // the SKU of rank k is ordered in proportion to 1/k
};

struct OrderOptions {
  int batch = 0;  // operations in a Batch; 0: unary calls
  int64_t limit = std::numeric_limits<int64_t>::max();
  Popularity popularity = Popularity::kInTurn;
  bool then_confirm = false;         // a Confirm follows each answered Freeze
  std::chrono::milliseconds ttl{0};  // 0: the default
  bool allow_incoming = false;
  bool takes_one_of_each = false;  // of the SKUs: with a line for each, or else as this kit
  std::string kit;
};

// Ids are 16 random hexadecimal digits. The SKUs must be of equal length.
class Orders : public Traffic {
 public:
  Orders(Accounts accounts, const OrderOptions& options);

  bool Next(Call& call) override;
  void Answered(const Call& call) override;
  void Abandoned(const Call& call) override;

 private:
  // A request of operations that are equally long, with blanks to fill in.
  struct Form {
    std::string bytes;
    size_t stride;
    size_t id_offset;
    size_t sku_offset;  // npos if there is none to fill in
  };

  Form MakeForm(bool confirm) const;
  void Fill(Call& call, bool confirm, int64_t first, int64_t count);
  Account& AccountOf(int64_t order) const;
  void Book(const Call& call, int64_t index, bool accepted) const;

  Accounts accounts_;
  OrderOptions options_;
  Form freeze_;
  Form confirm_;
  uint64_t seed_;
  int64_t next_order_ = 0;
  std::deque<std::pair<int64_t, int64_t>> to_confirm_;  // the first order and the count
};

Account& ByZipf(Accounts accounts, uint64_t random_bits);
// Whether a unary call succeeded. Throws on any refusal but INSUFFICIENT_STOCK.
bool Accepted(const Call& call);

// An id that looks random. No two numbers give the same.
std::string RandomId(uint64_t number);

}  // namespace inventoryd::bench
