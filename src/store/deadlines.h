// Where in the tables time has left something to do. They only say where to look: the rules decide.
#pragma once

#include <optional>
#include <vector>

#include "store/chain.h"

namespace inventoryd {

// A bounded step through a list of ids. It may have none, and still not be the last.
struct SweepStep {
  std::vector<std::string> ids;
  std::string cursor;  // Empty before the first step, and after the last.
};

struct ChangedWarehouse {
  std::string id;
  int64_t terms_version = 0;
};

struct ChangedParts {
  std::vector<std::string> skus;  // In order.
  std::vector<int64_t> writers;   // Of each one's last change.
};

// Thread-safe. Methods throw MysqlError.
class Deadlines {
 public:
  virtual ~Deadlines() = default;

  // False while another daemon is sweeping. That only spares work: a second sweep changes nothing.
  virtual bool Claim(int64_t sweeper) = 0;

  // Reservations, outside any grace period.
  virtual SweepStep ReadOverdue(const std::string& cursor) = 0;
  // Holds that exist now are not swept for `grace`.
  virtual void StartGrace(std::chrono::seconds grace) = 0;

  // SKUs with shelves that time or a changed lot has unsettled, or with pre-orders to serve.
  virtual SweepStep ReadUnsettled(const std::string& cursor) = 0;
  // One whose SKUs have not all been settled since its terms changed.
  virtual std::optional<ChangedWarehouse> FindChangedWarehouse() = 0;
  virtual SweepStep ReadSkusBehind(const ChangedWarehouse& warehouse,
                                   const std::string& cursor) = 0;
  virtual void NoteSwept(const ChangedWarehouse& warehouse) = 0;

  // Some of the parts after that SKU whose kits have not been looked at since they changed.
  virtual ChangedParts ReadChangedParts(const std::string& after) = 0;
  virtual SweepStep ReadKitsOf(const ChangedParts& parts, const std::string& cursor) = 0;
  virtual void NoteSwept(const ChangedParts& parts) = 0;
};

}  // namespace inventoryd
