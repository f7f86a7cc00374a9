// Sends a file of operations as one Batch.
#include <google/protobuf/util/json_util.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <ranges>

#include "cli/commands/writes.h"
#include "cli/output/table.h"

namespace inventoryd::cli {
namespace {

api::BatchRequest ReadOperations(const std::string& path) {
  constexpr size_t kMostBatchBytes = 8 << 20;
  std::ifstream file(path == "-" ? "/dev/stdin" : path);
  std::string text(kMostBatchBytes + 1, '\0');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  if (!file.is_open() || file.bad())
    throw BadInput(std::format("cannot read {}: {}", Quoted(path), std::strerror(errno)));
  if (text.size() > kMostBatchBytes) throw BadInput(Quoted(path) + " is larger than 8 MB");

  api::BatchRequest request;
  int number = 0;
  for (const auto line : std::views::split(text, '\n')) {
    ++number;
    const std::string json(Trim(std::string_view(line)));
    if (json.empty()) continue;
    const auto status = google::protobuf::util::JsonStringToMessage(json, request.add_operations());
    if (!status.ok()) {
      throw BadInput(std::format("line {} is no Operation in JSON: {}", number,
                                 Printable(std::string(status.message()))));
    }
  }
  return request;
}

}  // namespace

ExitCode Batch(const SessionOptions& connection, const std::string& path) {
  const api::BatchRequest request = ReadOperations(path);
  const Session session(connection);
  const api::BatchResponse response = Write(session, &Client::Orders::Batch, request);
  Table table({Table::Number("OPERATION"), {"RESERVATION"}, {"RESULT"}});
  ExitCode code = ExitCode::kOk;
  for (int number = 0; const api::Result& result : response.results()) {
    std::string outcome = EnumWord(api::Reservation::State_Name(result.reservation().state()));
    if (result.has_refusal()) {
      const std::string reason(api::Reason_Name(result.refusal().reason()));
      outcome = reason.substr(reason.find('_') + 1) + ": " + result.refusal().message();
      code = ExitCode::kRefused;
    }
    table.Add({std::to_string(++number), result.reservation().reservation_id(),
               outcome.append(RepeatRemark(result))});
  }
  session.Show(response, table.Take());
  return code;
}

}  // namespace inventoryd::cli
