#include "cli/command_line/command_line.h"

namespace inventoryd::cli {

void AddAdminCommands(CommandLine& line) {
  auto& quiet = line.New<bool>();
  auto& watched = line.New<TopOptions>();
  auto& checked = line.New<ReconcileOptions>();
  auto& before = line.New<Time>();
  auto& spread = line.New<UnitOptions>();

  line.Add("status", "Show the daemon's state; exit 0 if it can serve writes",
           [&] { return ShowStatus(line.connection(), quiet); })
      .add_flag("-q,--quiet", quiet, "Ask only the health service, which needs no token");

  auto& top = line.Add("top", "Watch rates, latency, mode and backlog", Top, watched);
  AddDuration(top, "--interval", watched.interval, "Between samples (default 1s)");
  top.add_option("-n,--count", watched.count, "Print so many samples and stop")
      ->check(CLI::Range(1, 1'000'000'000));

  auto& reconcile =
      line.Add("reconcile", "Check Redis, the tables and the flow log", Reconcile, checked);
  AddText(reconcile, "skus", checked.skus, "Default: all");
  reconcile.add_flag("--repair", checked.repair, "Rebuild what differs from the flow log");

  auto& archive = line.Add("archive", "Move old flows to the table inventory_log_archive",
                           [&] { return Archive(line.connection(), before); });
  AddTime(archive, "--before", before, "Those before this time, or 180d ago")->required();

  auto& units = line.Add("units", "Show the units, or set their number", Units, spread);
  units.add_option("count", spread.count, "The new number of units")->check(CLI::Range(1, 64));
  AddText(units, "--sku", spread.sku, "Show how the units share this SKU");

  line.Add("accept-loss", "Take writes again although MySQL has lost acknowledged ones",
           [&] { return AcceptLoss(line.connection()); });
}

}  // namespace inventoryd::cli
