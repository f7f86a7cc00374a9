// The commands and their options. No gRPC here, so that main.cc need not compile it.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "cli/failure.h"
#include "cli/output/times.h"
#include "cli/stock_file/order_file.h"

namespace inventoryd::cli {

struct SessionOptions {
  std::string server = "127.0.0.1:50051";
  std::string token;
  std::string token_file;
  bool tls = false;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  std::optional<Duration> timeout;
  bool json = false;
};

struct LineOptions {
  std::vector<std::string> lines;  // SKU=QUANTITY[@WAREHOUSE]
  std::string warehouse;
  std::string lot;
};

// For each command that names a reservation, a transfer or a delivery. Each uses a part.
struct WriteOptions {
  std::string id;
  std::string request_id;
  LineOptions goods;
  std::optional<Duration> ttl;
  std::string buyer;
  std::string order;
  bool no_split = false;
  bool confirm = false;
  bool retake = false;
  bool allow_similar = false;
  std::string lot_expiry;
  std::string from;
  std::string to;
  std::optional<Time> due;
};

struct StockOptions {
  std::vector<std::string> skus;
  std::string warehouse;
  std::string prefix;
  bool allow_stale = false;
};

struct ReservationListOptions {
  std::string order;
  std::string sku;
  std::string lot;
  std::string state;
};

struct TransferListOptions {
  std::string state;
  std::string warehouse;
  bool overdue = false;
};

struct FlowOptions {
  std::string sku;
  std::string reference;
  std::string warehouse;
  std::optional<Time> since;
  std::optional<Time> until;
  int limit = 100;
  bool follow = false;
  std::string cursor;
};

struct ReconcileOptions {
  std::vector<std::string> skus;
  bool repair = false;
};

struct UnitOptions {
  std::optional<int> count;
  std::string sku;
};

struct TopOptions {
  std::optional<Duration> interval;
  int count = 0;
};

struct ImportOptions {
  std::string path;
  ReadOptions read;
  std::optional<Figure> figure;
  std::optional<Time> as_of;
  bool as_of_mtime = false;
  std::string undo;
  bool full = false;
  int max_zeroed = 20;  // percent
  bool skip_bad = false;
  std::string rejects;
  std::string note;
  bool create_warehouses = false;
  bool allow_similar = false;
  bool dry_run = false;
};

struct OrderImportOptions {
  std::string path;
  ReadOptions read;
  std::optional<Figure> figure;  // of the stock that was imported
  std::optional<OrderState> state;
  std::optional<Duration> ttl;
  bool dry_run = false;
};

struct ExportOptions {
  std::string path = "-";
  std::string warehouse;
  std::string prefix;
  std::optional<Figure> figure;
};

// Each command prints its result, or throws a Failure.
ExitCode ShowStock(const SessionOptions& connection, const StockOptions& options);
ExitCode ShowReservation(const SessionOptions& connection, const WriteOptions& options);
ExitCode ListReservations(const SessionOptions& connection, const ReservationListOptions& options);
ExitCode Freeze(const SessionOptions& connection, const WriteOptions& options);
ExitCode Confirm(const SessionOptions& connection, const WriteOptions& options);
ExitCode Release(const SessionOptions& connection, const WriteOptions& options);
ExitCode Receive(const SessionOptions& connection, const WriteOptions& options);
ExitCode CreateTransfer(const SessionOptions& connection, const WriteOptions& options);
// `step` is the name of an AdvanceTransferRequest.Step.
ExitCode AdvanceTransfer(const SessionOptions& connection, const WriteOptions& options,
                         const std::string& step);
ExitCode ShowTransfer(const SessionOptions& connection, const WriteOptions& options);
ExitCode ListTransfers(const SessionOptions& connection, const TransferListOptions& options);
ExitCode ShowFlows(const SessionOptions& connection, const FlowOptions& options);
ExitCode ShowStatus(const SessionOptions& connection, bool quiet);
ExitCode AcceptLoss(const SessionOptions& connection);
ExitCode Reconcile(const SessionOptions& connection, const ReconcileOptions& options);
ExitCode Archive(const SessionOptions& connection, Time before);
ExitCode Units(const SessionOptions& connection, const UnitOptions& options);
ExitCode Top(const SessionOptions& connection, const TopOptions& options);
ExitCode Import(const SessionOptions& connection, const ImportOptions& options);
ExitCode UndoImport(const SessionOptions& connection, const ImportOptions& options);
ExitCode ImportOrders(const SessionOptions& connection, const OrderImportOptions& options);
ExitCode Export(const SessionOptions& connection, const ExportOptions& options);

// Prints the failure for a person and, with `json`, for a script.
void Report(const Failure& failure, bool json);

}  // namespace inventoryd::cli
