// import --undo
#include <google/protobuf/struct.pb.h>

#include <format>

#include "cli/import/import_id.h"
#include "cli/import/in_parallel.h"
#include "cli/output/text.h"
#include "cli/session.h"

namespace inventoryd::cli {
namespace {

constexpr int kUndosInFlight = 2;

api::UndoCountResponse UndoRequest(const Session& session, const ImportId& id, size_t number,
                                   bool dry_run) {
  api::UndoCountRequest request;
  request.set_request_id(id.OfRequest(number));
  request.set_dry_run(dry_run);
  return session.Call(&Client::Warehouse::UndoCount, request);
}

// Requests go out in order, so one of the first has arrived if any has.
void RequireKnown(const Session& session, const ImportId& id) {
  constexpr size_t kFirstRequests = 16;
  for (size_t number = 0; number < std::min(id.requests, kFirstRequests); ++number) {
    if (UndoRequest(session, id, number, /*dry_run=*/true).known()) return;
  }
  throw Failure(ExitCode::kRefused, "UNKNOWN_IMPORT",
                std::format("there is no import {}", id.Text()));
}

}  // namespace

ExitCode UndoImport(const SessionOptions& connection, const ImportOptions& options) {
  const std::optional<ImportId> parsed = ImportId::Parse(options.undo);
  if (!parsed) {
    throw BadInput(std::format(
        "{} is no import's id. The import printed it, and its flows have it as their reference",
        Quoted(options.undo)));
  }
  const ImportId id = *parsed;
  const Session session(connection, Session::Patience::kBulk);
  RequireKnown(session, id);

  std::mutex mutex;
  int64_t changed = 0;
  int64_t superseded = 0;
  try {
    Progress progress("Undoing", static_cast<int64_t>(id.requests));
    InParallel(id.requests, kUndosInFlight, [&](size_t number) {
      const api::UndoCountResponse response = UndoRequest(session, id, number, options.dry_run);
      const std::lock_guard lock(mutex);
      changed += response.changed();
      superseded += response.superseded();
      progress.Advance(1);
    });
  } catch (const Failure& failure) {
    throw failure.WithMessage(
        std::format("{}\nIt may be partly undone. To finish, run this again.", failure.what()));
  }

  google::protobuf::Struct summary;
  Member(summary, "applied").set_bool_value(!options.dry_run);
  SetCount(summary, "changed", changed);
  SetCount(summary, "superseded", superseded);
  session.Show(summary,
               std::format("{} import {} on {}. Sales and other movements since are kept.\n",
                           options.dry_run ? "Would take back" : "Took back", id.Text(),
                           Counted(changed, "level")));
  if (superseded > 0) {
    Warn(std::format(
        "a later count stands on {}. If that is wrong too, undo it, and then this one again",
        Counted(superseded, "level")));
  }
  return ExitCode::kOk;
}

}  // namespace inventoryd::cli
