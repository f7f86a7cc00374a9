// The HTTP port with /metrics, /livez and /readyz.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <shared_mutex>

#include "store/address.h"

struct mg_connection;
struct mg_context;

namespace inventoryd {

class StatusPort {
 public:
  // Neither may block.
  struct Sources {
    std::function<std::string()> metrics;
    std::function<bool()> ready;
  };

  // Without one of these, the daemon is alive but not ready.
  class Showing {
   public:
    Showing(StatusPort& port, Sources sources) : port_(port) { port.Show(std::move(sources)); }
    Showing(const Showing&) = delete;
    Showing& operator=(const Showing&) = delete;
    ~Showing() { port_.Show(std::nullopt); }

   private:
    StatusPort& port_;
  };

  // Serves at once, if there is an address. Throws SetupError.
  explicit StatusPort(const std::optional<Endpoint>& listen);

 private:
  struct Answer {
    int status;
    std::string text;
  };
  void Show(std::optional<Sources> sources);
  Answer AnswerTo(std::string_view path);
  static int Serve(mg_connection* connection, void* port);

  std::shared_mutex mutex_;
  std::optional<Sources> sources_;
  std::unique_ptr<mg_context, void (*)(mg_context*)> server_;
};

}  // namespace inventoryd
