#include "app/status_port.h"

#include <civetweb.h>

#include <array>
#include <format>
#include <mutex>

#include "store/chain.h"

namespace inventoryd {
namespace {

// A silent client holds a thread until its timeout, and must not make a probe fail.
constexpr const char* kHttpThreads = "8";
constexpr const char* kHttpTimeoutMs = "2000";

}  // namespace

StatusPort::StatusPort(const std::optional<Endpoint>& listen) : server_(nullptr, mg_stop) {
  if (!listen) return;
  const std::string address = listen->ToString();
  auto options =
      std::to_array<const char*>({"listening_ports", address.c_str(), "num_threads", kHttpThreads,
                                  "request_timeout_ms", kHttpTimeoutMs, nullptr});
  mg_callbacks callbacks{};
  callbacks.begin_request = [](mg_connection* connection) {
    return Serve(connection, mg_get_request_info(connection)->user_data);
  };
  mg_init_library(0);
  server_.reset(mg_start(&callbacks, this, options.data()));
  if (!server_) {
    throw SetupError(std::format(
        "metrics-listen: cannot serve on {}: the address is in use or not of this machine",
        address));
  }
}

void StatusPort::Show(std::optional<Sources> sources) {
  const std::lock_guard lock(mutex_);
  sources_ = std::move(sources);
}

StatusPort::Answer StatusPort::AnswerTo(std::string_view path) {
  if (path == "/livez") return {200, "alive\n"};
  if (path != "/readyz" && path != "/metrics") return {404, "try /metrics, /livez or /readyz\n"};
  const std::shared_lock lock(mutex_);
  if (!sources_) return {503, "starting or stopping\n"};
  if (path == "/metrics") return {200, sources_->metrics()};
  return sources_->ready() ? Answer{200, "ready\n"} : Answer{503, "cannot serve reads\n"};
}

int StatusPort::Serve(mg_connection* connection, void* port) {
  const mg_request_info& request = *mg_get_request_info(connection);
  const Answer answer = static_cast<StatusPort*>(port)->AnswerTo(
      request.local_uri != nullptr ? request.local_uri : "");
  std::string reply = std::format(
      "HTTP/1.1 {} {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Content-Length: {}\r\nConnection: close\r\n\r\n",
      answer.status, mg_get_response_code_text(connection, answer.status), answer.text.size());
  if (std::string_view(request.request_method) != "HEAD") reply += answer.text;
  mg_write(connection, reply.data(), reply.size());
  return answer.status;
}

}  // namespace inventoryd
