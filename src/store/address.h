// Store addresses, from URLs of the form SCHEME://[USER][:PASSWORD]@HOST[:PORT][,HOST...][/PATH].
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inventoryd {

struct Endpoint {
  std::string host;
  int port = 0;

  std::string ToString() const;
  bool operator==(const Endpoint&) const = default;
};

struct Url {
  std::string scheme;
  std::string user;
  std::string password;
  std::vector<Endpoint> endpoints;  // A port that was left out is 0.
  std::string path;
};

// These throw SetupError, which never quotes the text: it may hold a password.
Endpoint ParseEndpoint(std::string_view text);
Url ParseUrl(std::string_view text);

}  // namespace inventoryd
