#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <string>

#include "cli/commands/commands.h"
#include "cli/output/output.h"
#include "inventoryd/client.h"

namespace inventoryd::cli {

namespace api = ::inventory::v1;

inline constexpr int kPageSize = 1000;   // the API's largest
inline constexpr int kMostLines = 2000;  // in one request

// The client, with failed calls turned into Failures that a person can act on. Thread-safe.
class Session {
 public:
  enum class Patience {
    kProbe,   // reports on the daemon as it is now, with no retry
    kNormal,  // rides out a failover
    kBulk,    // for large requests that queue behind each other
  };

  explicit Session(const SessionOptions& options, Patience patience = Patience::kNormal);

  template <typename Stub, typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request) const {
    Connect();
    Reply<Response> reply = client_.Call(method, request);
    Check(reply.status);
    return std::move(reply.response);
  }

  // Passes each page of a list to `consume`, until that returns false.
  template <typename Method, typename Request, typename Consume>
  void ForEachPage(Method method, Request request, Consume consume) const {
    if constexpr (requires { request.page_size(); }) {
      if (request.page_size() == 0) request.set_page_size(kPageSize);
    }
    do {
      const auto page = Call(method, request);
      if (!consume(page)) return;
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
  }

  // Passes the stock of `skus` to `consume`, in order and in parts that the daemon can answer.
  void ForEachStock(api::GetStockRequest request, std::span<const std::string> skus,
                    const std::function<void(const api::GetStockResponse&)>& consume) const;

  // Waits until lists show the writes that were acknowledged before this call.
  void RequireFlush() const;
  // The same, for a list that is of use even if it is behind: it warns, and soon gives up.
  void CatchUp() const;

  // Whether the health service says that the daemon can serve writes. It needs no token.
  bool Serving() const;

  // Fails at once if nothing answers, where a call would retry until its deadline. After the first
  // success it does nothing, so that later calls ride out a restart.
  void Connect() const;
  void Check(const grpc::Status& status) const;

  // Prints `message` with --json, and `text` without.
  void Show(const google::protobuf::Message& message, std::string_view text) const {
    json_ ? Print(JsonLine(message)) : Print(text);
  }

  const Client& client() const { return client_; }
  const std::string& server() const { return server_; }  // printable
  bool json() const { return json_; }

 private:
  bool AwaitFlush(Duration timeout) const;

  std::string server_;
  bool json_;
  Duration timeout_;
  Client client_;
  mutable std::atomic<bool> connected_ = false;
};

}  // namespace inventoryd::cli
