// What the commands that write have in common.
#pragma once

#include <format>

#include "cli/output/text.h"
#include "cli/session.h"

namespace inventoryd::cli {

google::protobuf::RepeatedPtrField<api::Line> ParseLines(const LineOptions& goods);

// A new one, unless one is given.
std::string RequestId(const std::string& given);

// `made_up` has any further flags that a repeat needs, to be the same request.
template <typename Method, typename Request>
auto Write(const Session& session, Method method, const Request& request,
           const std::string& made_up = "") {
  session.Connect();  // if this fails, nothing was sent
  try {
    return session.Call(method, request);
  } catch (const Failure& failure) {
    if (failure.code() != ExitCode::kUnavailable) throw;
    std::string flag;
    if constexpr (requires { request.request_id(); }) {
      if (!request.request_id().empty()) {
        flag = " with --request-id " + Printable(request.request_id()) + made_up;
      }
    }
    throw failure.WithMessage(
        std::format("{}\nThe write may have taken effect. It is safe to run the command again{}.",
                    failure.what(), flag));
  }
}

template <typename Response>
std::string_view RepeatRemark(const Response& response) {
  if constexpr (requires { response.replayed(); }) {
    if (response.replayed()) return " (already done; this repeat changed nothing)";
  }
  return "";
}

// For a write whose response tells no more than that it is done.
template <typename Method, typename Request>
ExitCode WriteAndSay(const SessionOptions& connection, Method method, const Request& request,
                     std::string_view done) {
  const Session session(connection);
  const auto response = Write(session, method, request);
  session.Show(response, std::format("{} as {}{}\n", done, Printable(request.request_id()),
                                     RepeatRemark(response)));
  return ExitCode::kOk;
}

}  // namespace inventoryd::cli
