#include "support/http.h"

#include <sys/socket.h>

#include <array>
#include <sstream>

#include "support/system.h"

namespace inventoryd::test {

std::string HttpGet(int port, const std::string& path) {
  const FileDescriptor connection = ConnectToLoopback(port);
  const std::string request = "GET " + path + " HTTP/1.0\r\n\r\n";
  if (send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    throw std::runtime_error("nothing serves " + path);
  }
  std::string page;
  std::array<char, 65536> buffer{};
  for (ssize_t size = 0; (size = recv(connection.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    page.append(buffer.data(), size);
  }
  return page;
}

std::map<std::string, double> Scrape(int port) {
  std::map<std::string, double> samples;
  std::istringstream page(HttpGet(port, "/metrics"));
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("inventoryd_")) continue;
    const size_t space = line.rfind(' ');
    samples[line.substr(0, space)] = std::stod(line.substr(space));
  }
  return samples;
}

}  // namespace inventoryd::test
