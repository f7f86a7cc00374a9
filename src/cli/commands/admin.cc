// The commands status, reconcile, archive, units and accept-loss.
#include "cli/commands/admin.h"

#include <google/protobuf/struct.pb.h>

#include <format>
#include <thread>

#include "cli/output/table.h"
#include "cli/output/text.h"
#include "cli/session.h"

namespace inventoryd::cli {
namespace {

constexpr std::chrono::seconds kResumePatience(10);
// A step moves nothing when the daemon must first add up flows that no reconciliation has.
constexpr int kMostIdleArchiveSteps = 10'000;

std::string DescribeReconcile(const api::GetStatusResponse& status) {
  if (!status.has_last_reconcile()) return "never";
  return std::format("{}, {}", FormatTime(ToTime(status.last_reconcile().time())),
                     Counted(status.last_reconcile().open_differences(), "open difference"));
}

std::string DescribeMysql(const api::GetStatusResponse& status) {
  if (!status.mysql_reachable()) return "UNREACHABLE, or takes no writes";
  return std::format("reachable, primary {}, {}", Printable(status.mysql_primary()),
                     status.replication() == api::REPLICATION_GROUP       ? "in a group"
                     : status.replication() == api::REPLICATION_SEMI_SYNC ? "semi-synchronous"
                                                                          : "waits for no replica");
}

void ShowBuckets(const Session& session, const std::string& sku) {
  api::GetBucketsRequest request;
  request.set_sku(sku);
  session.CatchUp();
  const auto response = session.Call(&Client::Admin::GetBuckets, request);
  Table table({Table::Number("UNIT"), Table::Number("AVAILABLE")});
  for (const api::Bucket& bucket : response.buckets()) {
    table.Add({std::to_string(bucket.unit()), std::to_string(bucket.available())});
  }
  session.Show(response, std::format("{}Moving between units: {}. Skew: {:.2f} (1 is even)\n",
                                     table.Take(), response.moving(), response.skew()));
}

// Adds to `flows` as it goes, so that a failure can tell how far it came.
void ArchiveInSteps(const Session& session, Time before, int64_t& flows) {
  api::ArchiveRequest request;
  *request.mutable_before() = ToTimestamp(before);
  Progress progress("Archiving flows", 0);
  for (int idle_steps = 0; idle_steps < kMostIdleArchiveSteps;) {
    const auto step = session.Call(&Client::Admin::Archive, request);
    flows += step.flows();
    if (step.done()) return;
    progress.Advance(step.flows());
    idle_steps = step.flows() == 0 ? idle_steps + 1 : 0;
  }
  throw Failure(ExitCode::kUnavailable, "UNAVAILABLE", "the daemon's steps move no flows");
}

}  // namespace

std::string UnitTable(const api::GetStatusResponse& status) {
  Table table({Table::Number("UNIT"),
               {"MODE"},
               Table::Number("BACKLOG"),
               Table::Number("DELAY"),
               Table::Number("EPOCH"),
               {"REDIS"},
               Table::Number("SCRIPTS"),
               {"LAST ERROR"}});
  for (const api::UnitStatus& unit : status.units()) {
    const std::chrono::duration<double> delay = ToDuration(unit.flush_delay());
    table.Add({std::to_string(unit.unit()), EnumWord(api::UnitStatus::Mode_Name(unit.mode())),
               std::to_string(unit.unflushed_flows()), FormatSeconds(delay.count()),
               std::to_string(unit.epoch()), unit.redis_node(), std::to_string(unit.scripts()),
               unit.last_error()});
  }
  return table.Take();
}

std::string AlertLines(const api::GetStatusResponse& status) {
  std::string lines;
  for (const std::string& alert : status.alerts()) lines += "ALERT: " + Printable(alert) + "\n";
  return lines;
}

ExitCode ShowStatus(const SessionOptions& connection, bool quiet) {
  const Session session(connection, Session::Patience::kProbe);
  bool serving = session.Serving();
  if (!quiet) {
    const auto status = session.Call(&Client::Admin::GetStatus, api::GetStatusRequest());
    serving = serving && status.write_fault().empty();
    const api::Traffic& traffic = status.traffic();
    session.Show(
        status, std::format("Daemon      {}, version {}\n"
                            "Writes      {}\n"
                            "MySQL       {}\n"
                            "Reconciled  {}\n"
                            "Traffic     {}, {}, {} refused, {} unavailable\n{}\n{}",
                            session.server(), Printable(status.version()),
                            serving ? "serving" : "NOT SERVING", DescribeMysql(status),
                            DescribeReconcile(status), Counted(traffic.calls(), "call"),
                            Counted(traffic.operations(), "operation"), Grouped(traffic.refusals()),
                            Grouped(traffic.unavailable()), AlertLines(status), UnitTable(status)));
  }
  if (!serving) Warn(session.server() + " cannot serve writes");
  return serving ? ExitCode::kOk : ExitCode::kUnavailable;
}

ExitCode Reconcile(const SessionOptions& connection, const ReconcileOptions& options) {
  api::ReconcileRequest request;
  request.set_repair(options.repair);
  for (const std::string& sku : options.skus) request.add_skus(sku);
  const Session session(connection);
  const auto response = session.Call(&Client::Admin::Reconcile, request);

  Table table({{"SKU"},
               {"WAREHOUSE"},
               {"LOT"},
               Table::Number("EXPECTED"),
               Table::Number("ACTUAL"),
               {"REPAIRED"},
               {"DIFFERENCE"}});
  for (const api::Difference& found : response.differences()) {
    table.Add({found.sku(), found.warehouse(), found.lot(), std::to_string(found.expected()),
               std::to_string(found.actual()), found.repaired() ? "yes" : "no",
               found.description()});
  }
  const bool clean = response.difference_count() == 0;
  const bool all_listed = response.difference_count() == response.differences_size();
  const bool mended =
      options.repair && std::ranges::all_of(response.differences(), &api::Difference::repaired);
  std::string verdict = Counted(response.difference_count(), "difference");
  if (!all_listed) verdict += std::format(", the first {} listed", response.differences_size());
  if (!clean && !options.repair) verdict += "; --repair rebuilds the figures from the flow log";
  if (!clean && mended) verdict += all_listed ? ", repaired" : "; run again to see what is left";
  session.Show(response, table.Take() + verdict + "\n");
  return clean || (mended && all_listed) ? ExitCode::kOk : ExitCode::kRefused;
}

ExitCode Archive(const SessionOptions& connection, Time before) {
  const Session session(connection, Session::Patience::kBulk);
  session.Connect();
  int64_t flows = 0;
  try {
    ArchiveInSteps(session, before, flows);
  } catch (const Failure& failure) {
    if (failure.code() != ExitCode::kUnavailable) throw;
    throw failure.WithMessage(std::format("{}\nStopped after at least {}. To finish, run it again.",
                                          failure.what(), Counted(flows, "flow")));
  }
  google::protobuf::Struct summary;
  SetCount(summary, "flows", flows);
  Member(summary, "before").set_string_value(FormatTime(before, 6));
  session.Show(summary, std::format("Moved {} from before {} to inventory_log_archive.\n",
                                    Counted(flows, "flow"), FormatTime(before)));
  return ExitCode::kOk;
}

ExitCode Units(const SessionOptions& connection, const UnitOptions& options) {
  const Session session(connection);
  if (options.count) {
    api::SetUnitsRequest request;
    request.set_units(*options.count);
    session.Call(&Client::Admin::SetUnits, request);
  }
  if (options.sku.empty()) {
    const auto status = session.Call(&Client::Admin::GetStatus, api::GetStatusRequest());
    session.Show(status, UnitTable(status));
  } else {
    ShowBuckets(session, options.sku);
  }
  return ExitCode::kOk;
}

ExitCode AcceptLoss(const SessionOptions& connection) {
  const Session session(connection);
  const auto response = session.Call(&Client::Admin::AcceptLoss, api::AcceptLossRequest());
  if (response.losses().empty()) {
    session.Show(response, "No loss has been reported, so nothing has changed.\n");
    return ExitCode::kOk;
  }
  std::string text;
  for (const std::string& loss : response.losses()) text += "Accepted: " + Printable(loss) + "\n";
  session.Show(
      response,
      text + "The lost writes' stock looks unsold: send them again with their ids, or count it.\n");
  const auto until = std::chrono::steady_clock::now() + kResumePatience;
  while (!session.Serving()) {
    if (std::chrono::steady_clock::now() > until) {
      Warn(session.server() + " cannot serve writes yet; see `inventoryctl status`");
      return ExitCode::kUnavailable;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return ExitCode::kOk;
}

}  // namespace inventoryd::cli
