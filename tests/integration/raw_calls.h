// Calls made without generated stubs, to methods learnt from the daemon's own reflection.
#pragma once

#include <string>
#include <vector>

#include "support/client.h"

namespace inventoryd::test {

struct Method {
  std::string service;  // "inventory.v1.AdminService"
  std::string name;
  std::string request_type;
  bool streams = false;

  std::string path() const { return "/" + service + "/" + name; }
};

// Sends `messages` as they are, and returns the first reply. A stream that answers counts as OK.
Reply<std::string> CallRaw(const Client& client, const Method& method,
                           const std::vector<std::string>& messages);

std::vector<std::string> ReflectServices(const Client& client);
std::vector<Method> ReflectMethods(const Client& client, const std::string& service);
// Those of every service in the package inventory.v1.
std::vector<Method> ReflectApi(const Client& client);

}  // namespace inventoryd::test
