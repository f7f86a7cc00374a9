// The command line of inventoryctl. See docs/inventoryctl.md.
#include <CLI/CLI.hpp>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>

#include "cli/commands/commands.h"
#include "cli/output/text.h"
#include "util/unicode.h"

namespace inventoryd::cli {
namespace {

constexpr char kFooter[] = R"(Examples:
  inventoryctl receive tea=10
  inventoryctl freeze order-1 tea=2 --ttl 15m
  inventoryctl confirm order-1
  inventoryctl flows --sku tea
  inventoryctl import stock.csv --dry-run

`inventoryctl COMMAND --help` explains a command.
Exit codes: 0 done, 1 refused, 2 bad input, 3 unavailable (outcome unknown), 4 access denied.)";

// An option whose text `parse` turns into a value, or into nothing.
template <typename Target, typename Parse>
CLI::Option* AddParsed(CLI::App& app, const std::string& name, Target& target, Parse parse,
                       const std::string& expected, const std::string& help) {
  return app.add_option_function<std::string>(
      name,
      [&target, parse, name, expected](const std::string& text) {
        const auto value = parse(text);
        if (!value) throw CLI::ValidationError(name, Quoted(text) + " is not " + expected);
        target = *value;
      },
      help);
}

CLI::Option* AddDuration(CLI::App& app, const std::string& name, std::optional<Duration>& target,
                         const std::string& help) {
  return AddParsed(app, name, target, ParseDuration, "a duration such as 90s, 15m or 2d", help)
      ->type_name("DURATION");
}

template <typename Target>
CLI::Option* AddTime(CLI::App& app, const std::string& name, Target& target,
                     const std::string& help) {
  return AddParsed(app, name, target, ParseTime,
                   "a time such as 2040-12-31T09:00:00Z, \"2040-12-31 17:00\", 2h (ago) or now",
                   help)
      ->type_name("TIME");
}

template <typename Value, typename Target>
void AddChoice(CLI::App& app, const std::string& name, Target& target,
               const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
  std::string names;
  for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
  const auto parse = [choices](const std::string& text) -> std::optional<Value> {
    std::string word = Fold(text);
    std::ranges::replace(word, '_', '-');
    for (const auto& choice : choices) {
      if (choice.first == word) return choice.second;
    }
    return std::nullopt;
  };
  AddParsed(app, name, target, parse, "one of " + names, help)->type_name(names);
}

void AddFigure(CLI::App& app, std::optional<Figure>& target, const std::string& help) {
  AddChoice<Figure>(app, "--figure", target,
                    {{"available", Figure::kAvailable},
                     {"unsold", Figure::kUnsold},
                     {"on-hand", Figure::kOnHand}},
                    help);
}

// An option whose text goes to the daemon, which takes only UTF-8.
template <typename Target>
CLI::Option* AddText(CLI::App& app, const std::string& name, Target& target,
                     const std::string& help) {
  return app.add_option(name, target, help)->check([](const std::string& text) {
    return IsUtf8(text) ? "" : Quoted(text) + " is not UTF-8";
  });
}

std::optional<char> ParseSeparator(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1 || text.find_first_of("\"\r\n ") == 0) return std::nullopt;
  return text[0];
}

class CommandLine {
 public:
  CommandLine() {
    app_.footer(kFooter);
    app_.set_version_flag("--version", "inventoryctl " INVENTORYD_VERSION);
    app_.fallthrough();  // so that --json and the like may follow the command
    app_.require_subcommand(0, 1);
    AddConnection();
    AddStock();
    AddOrders();
    AddTransfers();
    AddFlows();
    AddFiles();
    AddAdmin();
  }

  ExitCode Run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
      if (!action_) {
        std::cerr << app_.help();
        return ExitCode::kBadInput;
      }
      ChooseToken();
      return action_();
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return ExitCode::kOk;
    } catch (const CLI::ParseError& error) {
      return Fail(BadInput(Printable(error.what()) + "; see --help"));
    } catch (const Failure& failure) {
      return Fail(failure);
    } catch (const std::exception& error) {
      return Fail({ExitCode::kUnavailable, "INTERNAL", Printable(error.what())});
    }
  }

 private:
  ExitCode Fail(const Failure& failure) const {
    Report(failure, app_.count("--json") > 0);
    return failure.code();
  }

  // Either flag overrides both variables.
  void ChooseToken() {
    if (!connection_.token.empty() || !connection_.token_file.empty()) return;
    if (const char* token = std::getenv("INVENTORYCTL_TOKEN")) connection_.token = token;
    if (const char* path = std::getenv("INVENTORYCTL_TOKEN_FILE")) connection_.token_file = path;
  }

  CLI::App& AddCommand(CLI::App& parent, const std::string& name, const std::string& help,
                       const std::function<ExitCode()>& action) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.footer("`inventoryctl --help` lists --server, --json and the other common options.");
    command.callback([this, action] { action_ = action; });
    return command;
  }

  template <typename Options>
  CLI::App& AddCommand(CLI::App& parent, const std::string& name, const std::string& help,
                       ExitCode (*run)(const SessionOptions&, const Options&), Options& options) {
    return AddCommand(parent, name, help,
                      [this, run, &options] { return run(connection_, options); });
  }

  void AddConnection() {
    app_.add_option("--server", connection_.server, "The daemon (default 127.0.0.1:50051)")
        ->type_name("HOST:PORT")
        ->envname("INVENTORYCTL_SERVER");
    app_.add_flag("--json", connection_.json, "Print JSON, one object a line");
    AddDuration(app_, "--timeout", connection_.timeout,
                "For each call (default 10s; 60s in import, export and archive)");
    auto* token = app_.add_option("--token", connection_.token,
                                  "A bearer token; INVENTORYCTL_TOKEN keeps it out of `ps`");
    app_.add_option("--token-file", connection_.token_file,
                    "A file with the token, or INVENTORYCTL_TOKEN_FILE")
        ->type_name("FILE")
        ->excludes(token);
    app_.add_flag("--tls", connection_.tls, "Use TLS, trusting the system's authorities")
        ->envname("INVENTORYCTL_TLS");
    app_.add_option("--tls-ca", connection_.tls_ca, "Use TLS, trusting this authority")
        ->type_name("FILE")
        ->envname("INVENTORYCTL_TLS_CA");
    app_.add_option("--tls-cert", connection_.tls_cert, "A client certificate, for mutual TLS")
        ->type_name("FILE")
        ->envname("INVENTORYCTL_TLS_CERT");
    app_.add_option("--tls-key", connection_.tls_key, "The client certificate's key")
        ->type_name("FILE")
        ->envname("INVENTORYCTL_TLS_KEY");
  }

  void AddId(CLI::App& command, const std::string& help) {
    AddText(command, "id", write_.id, help)->required();
  }

  CLI::Option* AddLines(CLI::App& command, const std::string& help) {
    AddText(command, "--lot", write_.goods.lot, "The lot of every line");
    return AddText(command, "lines", write_.goods.lines, help)->type_name("SKU=QUANTITY");
  }

  CLI::Option* AddPlacedLines(CLI::App& command, const std::string& help) {
    AddText(command, "--warehouse", write_.goods.warehouse, "For lines that name none");
    return AddLines(command, help)->type_name("SKU=QUANTITY[@WAREHOUSE]");
  }

  void AddRequestId(CLI::App& command) {
    AddText(command, "--request-id", write_.request_id,
            "Makes the command safe to repeat (default: a new id)");
  }

  void AddStock() {
    auto& stock =
        AddCommand(app_, "stock", "Show the stock of some SKUs, or of all", ShowStock, stock_);
    auto* skus = AddText(stock, "skus", stock_.skus, "Default: all");
    AddText(stock, "--warehouse", stock_.warehouse, "Only this warehouse");
    AddText(stock, "--prefix", stock_.prefix, "Only SKUs that start so")->excludes(skus);
    stock.add_flag("--allow-stale", stock_.allow_stale, "Answer even while MySQL is down")
        ->needs(skus);

    auto& receive = AddCommand(app_, "receive", "Add goods that arrived", Receive, write_);
    AddPlacedLines(receive, "The goods")->required();
    AddText(receive, "--expiry", write_.lot_expiry, "Of the lot")->type_name("YYYY-MM-DD");
    receive.add_flag("--allow-similar", write_.allow_similar,
                     "Accept a new warehouse or lot that differs from a known one only in case");
    AddRequestId(receive);
  }

  void AddOrders() {
    auto& freeze = AddCommand(app_, "freeze", "Hold stock for an order", Freeze, write_);
    AddId(freeze, "A new id for the reservation");
    AddPlacedLines(freeze, "All are held, or none")->required();
    AddDuration(freeze, "--ttl", write_.ttl, "How long to hold (default 30m)");
    AddText(freeze, "--buyer", write_.buyer, "For SKUs with a limit per buyer");
    AddText(freeze, "--order", write_.order, "A label to search by");
    freeze.add_flag("--no-split", write_.no_split, "Take all from one warehouse");
    freeze.add_flag("--confirm", write_.confirm, "Sell at once");

    auto& confirm = AddCommand(app_, "confirm", "Sell what is held", Confirm, write_);
    auto& release = AddCommand(app_, "release", "Give back what is held", Release, write_);
    for (CLI::App* command : {&confirm, &release}) {
      AddId(*command, "The reservation");
      AddPlacedLines(*command, "Default: all that is held");
      AddRequestId(*command);
    }
    confirm.add_flag("--retake", write_.retake, "If the hold has expired, take the stock again");

    AddId(AddCommand(app_, "reservation", "Show a reservation", ShowReservation, write_),
          "The reservation");
    auto& list =
        AddCommand(app_, "reservations", "List reservations", ListReservations, reservations_);
    AddText(list, "--order", reservations_.order, "Only those of this order");
    auto* sku = AddText(list, "--sku", reservations_.sku, "Only those that took this SKU");
    AddText(list, "--lot", reservations_.lot, "Only those that hold or bought this lot")
        ->needs(sku);
    list.add_option("--state", reservations_.state, "Only those in this state")
        ->check(CLI::IsMember({"frozen", "confirmed", "released", "expired"}));
  }

  void AddTransfers() {
    CLI::App& transfer = *app_.add_subcommand("transfer", "Move stock between warehouses");
    transfer.footer("The usual steps are create, approve, ship, receive and complete.");
    auto& create = AddCommand(transfer, "create", "Ask for a transfer", CreateTransfer, write_);
    AddId(create, "A new id for the transfer");
    AddLines(create, "The goods")->required();
    AddText(create, "--from", write_.from, "The source warehouse")->required();
    AddText(create, "--to", write_.to, "The destination")->required();
    AddParsed(
        create, "--due", write_.due,
        [](const std::string& text) {
          return ParseDuration(text) ? std::nullopt : ParseTime(text);  // "3d" would be the past
        },
        "a time such as 2040-12-31 or 2040-12-31T09:00:00Z", "When it becomes overdue")
        ->type_name("TIME");

    struct Step {
      const char* command;
      const char* name;
      const char* help;
      bool has_lines = false;
    };
    for (const Step& step :
         {Step{"approve", "STEP_APPROVE", "Hold the goods at the source"},
          Step{"ship", "STEP_SHIP", "The goods have left", true},
          Step{"receive", "STEP_RECEIVE", "Goods have arrived", true},
          Step{"write-off", "STEP_WRITE_OFF", "Goods were lost on the way", true},
          Step{"return", "STEP_RETURN_TO_SOURCE", "The rest is back at the source"},
          Step{"complete", "STEP_COMPLETE", "Close a transfer that was received"},
          Step{"cancel", "STEP_CANCEL", "Call off a transfer that has not shipped"}}) {
      auto& command = AddCommand(transfer, step.command, step.help, [this, step] {
        return AdvanceTransfer(connection_, write_, step.name);
      });
      AddId(command, "The transfer");
      if (step.has_lines) AddLines(command, "Default: all that is approved, or in transit");
      AddRequestId(command);
    }

    AddId(AddCommand(transfer, "show", "Show a transfer", ShowTransfer, write_), "The transfer");
    auto& list = AddCommand(transfer, "list", "List transfers", ListTransfers, transfers_);
    list.add_option("--state", transfers_.state, "Only those in this state")
        ->check(CLI::IsMember(
            {"pending", "allocating", "in_transit", "received", "completed", "failed"}));
    AddText(list, "--warehouse", transfers_.warehouse, "As source or destination");
    list.add_flag("--overdue", transfers_.overdue, "Only open ones past their due time");
  }

  void AddFlows() {
    auto& flows = AddCommand(app_, "flows", "Show the log of stock changes", ShowFlows, flows_);
    AddText(flows, "--sku", flows_.sku, "Only this SKU");
    AddText(flows, "--reference", flows_.reference, "Only this reservation, transfer or request");
    AddText(flows, "--warehouse", flows_.warehouse, "Only this warehouse");
    auto* follow = flows.add_flag("-f,--follow", flows_.follow, "Print new flows as they come");
    AddTime(flows, "--since", flows_.since, "From this time, or from 2h ago")->excludes(follow);
    AddTime(flows, "--until", flows_.until, "Before this time")->excludes(follow);
    flows.add_option("-n,--limit", flows_.limit, "At most so many (default 100; 0: all)")
        ->check(CLI::Range(0, 100'000))
        ->excludes(follow);
    AddText(flows, "--cursor", flows_.cursor, "Follow from a cursor that --json gave, or `start`")
        ->needs(follow);
  }

  static void AddReading(CLI::App& command, ReadOptions& read, std::span<const Field> fields) {
    AddParsed(
        command, "--warehouse", read.warehouse,
        [](const std::string& text) { return IsId(text) ? std::optional(text) : std::nullopt; },
        "an id: UTF-8, 1 to 128 bytes, with no space at either end", "For rows that name none");
    for (const Field field : fields) {
      command
          .add_option(FlagOf(field), read.layout.columns[field],
                      IsRequired(field) ? "A title, or a number from 1"
                                        : "A title, a number from 1, or `none`")
          ->type_name("COLUMN");
    }
    command
        .add_option("--ignore-column", read.layout.ignored, "It has no bearing; may be repeated")
        ->type_name("COLUMN")
        ->allow_extra_args(false);
    command.add_flag("--no-header", read.layout.no_header,
                     "The file has no titles; number the columns");
    command.add_option("--sheet", read.source.sheet, "Of a workbook: a name, or a number from 1");
    command.add_option("--encoding", read.source.encoding,
                       "Such as gb18030 or utf-16 (default UTF-8)");
    AddParsed(command, "--separator", read.source.separator, ParseSeparator,
              "one character or `tab`", "Default: whichever of , ; | and tab fits");
    AddChoice<DecimalMark>(command, "--decimal-mark", read.decimal_mark,
                           {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}},
                           "For figures such as 1.000");
  }

  void AddImport() {
    auto& in = AddCommand(app_, "import", "Set stock from a CSV or .xlsx file, as a count", Import,
                          import_);
    auto* file = in.add_option("file", import_.path, "The file, or - for standard input");
    in.add_flag("--dry-run", import_.dry_run, "Check all and show the changes, but write nothing");
    const auto parse_as_of = [this](const std::string& text) -> std::optional<std::optional<Time>> {
      import_.as_of_mtime = text == "mtime";
      const std::optional<Time> time = ParseTime(text);
      if (time || import_.as_of_mtime) return std::make_optional(time);
      return std::nullopt;
    };
    AddParsed(in, "--as-of", import_.as_of, parse_as_of,
              "a time such as 2040-12-31T09:00:00Z, \"2040-12-31 17:00\" or 2h (ago), nor mtime",
              "When the figures were true; mtime: when the file was last changed")
        ->type_name("TIME");
    AddFigure(in, import_.figure,
              "unsold includes held goods, and on-hand also unshipped and set-aside ones");
    auto* full = in.add_flag("--full", import_.full,
                             "Count as 0 what the file leaves out in its warehouses");
    in.add_option("--max-zeroed", import_.max_zeroed,
                  "The share of a warehouse's levels that --full may zero (default 20)")
        ->type_name("PERCENT")
        ->check(CLI::Range(0, 100))
        ->needs(full);
    auto* skip = in.add_flag("--skip-bad", import_.skip_bad,
                             "Apply the good rows, and write the others to a file");
    in.add_option("--rejects", import_.rejects, "That file (default: NAME-rejects.csv)")
        ->type_name("FILE")
        ->needs(skip);
    in.add_option("--undo", import_.undo, "Take that import back, and keep the sales since")
        ->type_name("ID")
        ->excludes(file);
    in.add_flag("--create-warehouses", import_.create_warehouses, "Allow new warehouses");
    in.add_flag("--allow-similar", import_.allow_similar,
                "Allow a new id that looks like another, or like a spreadsheet's work");
    AddText(in, "--note", import_.note, "For the flows (default: the file's name)");
    AddReading(in, import_.read, kStockFields);
    in.add_option(
          "--location-column", import_.read.layout.locations,
          "It has the quantities of the warehouse in its title; may be repeated, or FIRST..LAST")
        ->type_name("COLUMN")
        ->allow_extra_args(false);
    AddChoice<DateOrder>(in, "--date-order", import_.read.date_order,
                         {{"dmy", DateOrder::kDayFirst},
                          {"mdy", DateOrder::kMonthFirst},
                          {"ymd", DateOrder::kYearFirst}},
                         "For dates such as 01/02/2041");
  }

  void AddFiles() {
    AddImport();
    auto& orders =
        AddCommand(app_, "import-orders", "Load the open and paid orders of another system",
                   ImportOrders, order_import_);
    orders.add_option("file", order_import_.path, "The file, or - for standard input")->required();
    orders.add_flag("--dry-run", order_import_.dry_run, "Check the file, but write nothing");
    AddFigure(orders, order_import_.figure,
              "What the imported stock counted (default: as its import said)");
    AddChoice<OrderState>(orders, "--state", order_import_.state,
                          {{"open", OrderState::kOpen}, {"paid", OrderState::kPaid}},
                          "For orders that name none");
    AddDuration(orders, "--ttl", order_import_.ttl,
                "How long to hold open orders that name no end (default 1d)");
    AddReading(orders, order_import_.read, kOrderFields);

    auto& out = AddCommand(app_, "export", "Write stock as a CSV file", Export, export_);
    out.add_option("file", export_.path, "Default: standard output");
    AddText(out, "--warehouse", export_.warehouse, "Only this warehouse");
    AddText(out, "--prefix", export_.prefix, "Only SKUs that start so");
    AddFigure(out, export_.figure, "As in import (default: unsold)");
  }

  void AddAdmin() {
    AddCommand(app_, "status", "Show the daemon's state; exit 0 if it can serve writes", [this] {
      return ShowStatus(connection_, quiet_);
    }).add_flag("-q,--quiet", quiet_, "Ask only the health service, which needs no token");

    auto& top = AddCommand(app_, "top", "Watch rates, latency, mode and backlog", Top, top_);
    AddDuration(top, "--interval", top_.interval, "Between samples (default 1s)");
    top.add_option("-n,--count", top_.count, "Print so many samples and stop")
        ->check(CLI::Range(1, 1'000'000'000));

    auto& reconcile = AddCommand(app_, "reconcile", "Check Redis, the tables and the flow log",
                                 Reconcile, reconcile_);
    AddText(reconcile, "skus", reconcile_.skus, "Default: all");
    reconcile.add_flag("--repair", reconcile_.repair, "Rebuild what differs from the flow log");

    auto& archive = AddCommand(app_, "archive", "Move old flows to the table inventory_log_archive",
                               [this] { return Archive(connection_, archive_before_); });
    AddTime(archive, "--before", archive_before_, "Those before this time, or 180d ago")
        ->required();

    auto& units = AddCommand(app_, "units", "Show the units, or set their number", Units, units_);
    units.add_option("count", units_.count, "The new number of units")->check(CLI::Range(1, 64));
    AddText(units, "--sku", units_.sku, "Show how the units share this SKU");

    AddCommand(app_, "accept-loss", "Take writes again although MySQL has lost acknowledged ones",
               [this] { return AcceptLoss(connection_); });
  }

  CLI::App app_{"inventoryctl works with an inventoryd daemon through its API.", "inventoryctl"};
  std::function<ExitCode()> action_;
  SessionOptions connection_;
  StockOptions stock_;
  WriteOptions write_;
  ReservationListOptions reservations_;
  TransferListOptions transfers_;
  FlowOptions flows_;
  ImportOptions import_;
  OrderImportOptions order_import_;
  ExportOptions export_;
  bool quiet_ = false;
  TopOptions top_;
  ReconcileOptions reconcile_;
  Time archive_before_;
  UnitOptions units_;
};

}  // namespace
}  // namespace inventoryd::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in declaring an option would.
int main(int argc, char** argv) {
  // gRPC's own log repeats our messages, with text from the peer that is not made printable.
  setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
  // Between calls only this timer drives a reconnection, and its default is 5 s.
  setenv("GRPC_CLIENT_CHANNEL_BACKUP_POLL_INTERVAL_MS", "100", /*overwrite=*/0);
  return static_cast<int>(inventoryd::cli::CommandLine().Run(argc, argv));
}
