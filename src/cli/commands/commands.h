// The commands and their options. No gRPC here, so that the command line need not compile it.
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
  std::string lot_expiry;
  std::optional<int64_t> at_least;
};

// The commands of one kind share their options, and each uses a part.
struct OrderOptions {
  std::string id;
  std::string request_id;
  LineOptions goods;
  std::optional<Duration> ttl;
  std::string buyer;
  std::string order;
  std::vector<std::string> warehouses;
  bool no_split = false;
  bool confirm = false;
  bool allow_incoming = false;
  bool retake = false;
  bool missing = false;
  std::optional<int64_t> version;
  std::string to;
  std::string to_lot;
  std::string disposition;  // the name of a ReturnRequest.Disposition
  std::string note;
};

struct GoodsOptions {
  std::string request_id;
  LineOptions goods;
  std::string note;
  bool allow_similar = false;
  bool set_aside = false;
  bool put_back = false;
  std::optional<Figure> figure;
  std::optional<Time> as_of;
  bool create = false;
  bool dry_run = false;
};

struct TransferOptions {
  std::string id;
  std::string request_id;
  LineOptions goods;
  std::string from;
  std::string to;
  std::optional<Time> due;
  bool allow_excess = false;
  bool allow_similar = false;
};

struct WarehouseOptions {
  std::string id;
  std::string request_id;
  std::optional<std::string> kind;  // the name of a Warehouse.Kind
  std::optional<int64_t> priority;
  std::optional<int64_t> buffer;
  std::optional<Duration> max_feed_age;
  std::optional<std::string> time_zone;
  std::optional<bool> closed;
  std::optional<bool> last_resort;
  bool allow_similar = false;
};

struct LotOptions {
  std::string sku;
  std::string lot;
  std::string request_id;
  std::string expiry;
  std::string note;
};

struct SkuOptions {
  std::string sku;
  std::string request_id;
  std::optional<int64_t> safety_stock;
  std::optional<int64_t> low_stock_threshold;
  std::optional<int64_t> buyer_limit;
  std::optional<std::string> campaign;
  std::optional<int64_t> min_shelf_days;
  LineOptions parts;
};

struct ReportOptions {
  std::optional<Time> at;
  std::string first_day;
  std::string last_day;
  std::optional<Duration> within;
  std::string sku;
  std::string prefix;
  std::string warehouse;
  bool total = false;
  bool csv = false;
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
  bool waiting = false;
  bool left_short = false;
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
ExitCode Receive(const SessionOptions& connection, const GoodsOptions& options);
ExitCode Adjust(const SessionOptions& connection, const GoodsOptions& options);
ExitCode SetAside(const SessionOptions& connection, const GoodsOptions& options);
ExitCode Count(const SessionOptions& connection, const GoodsOptions& options);
ExitCode Freeze(const SessionOptions& connection, const OrderOptions& options);
ExitCode Confirm(const SessionOptions& connection, const OrderOptions& options);
ExitCode Release(const SessionOptions& connection, const OrderOptions& options);
ExitCode Amend(const SessionOptions& connection, const OrderOptions& options);
ExitCode Ship(const SessionOptions& connection, const OrderOptions& options);
ExitCode Cancel(const SessionOptions& connection, const OrderOptions& options);
ExitCode Reallocate(const SessionOptions& connection, const OrderOptions& options);
ExitCode Return(const SessionOptions& connection, const OrderOptions& options);
ExitCode ShowReservation(const SessionOptions& connection, const OrderOptions& options);
ExitCode Batch(const SessionOptions& connection, const std::string& path);
ExitCode ListReservations(const SessionOptions& connection, const ReservationListOptions& options);
ExitCode ListWarehouses(const SessionOptions& connection, const WarehouseOptions& options);
ExitCode SetWarehouse(const SessionOptions& connection, const WarehouseOptions& options);
ExitCode DeleteWarehouse(const SessionOptions& connection, const WarehouseOptions& options);
ExitCode BlockLot(const SessionOptions& connection, const LotOptions& options);
ExitCode UnblockLot(const SessionOptions& connection, const LotOptions& options);
ExitCode UpdateLot(const SessionOptions& connection, const LotOptions& options);
ExitCode Policy(const SessionOptions& connection, const SkuOptions& options);
ExitCode Kit(const SessionOptions& connection, const SkuOptions& options);
ExitCode DeleteSku(const SessionOptions& connection, const SkuOptions& options);
ExitCode ReportStock(const SessionOptions& connection, const ReportOptions& options);
ExitCode ReportSales(const SessionOptions& connection, const ReportOptions& options);
ExitCode ReportExpiring(const SessionOptions& connection, const ReportOptions& options);
ExitCode CreateTransfer(const SessionOptions& connection, const TransferOptions& options);
ExitCode ShowTransfer(const SessionOptions& connection, const TransferOptions& options);
// `step` is the name of an AdvanceTransferRequest.Step.
ExitCode AdvanceTransfer(const SessionOptions& connection, const TransferOptions& options,
                         const std::string& step);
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
