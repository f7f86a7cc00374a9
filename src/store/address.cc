#include "store/address.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cctype>

#include "store/chain.h"

namespace inventoryd {
namespace {

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      decoded += text[at];
      continue;
    }
    const std::string digits(text.substr(at + 1, 2));
    const auto is_hex = [](unsigned char digit) { return std::isxdigit(digit) != 0; };
    if (digits.size() != 2 || !std::ranges::all_of(digits, is_hex)) {
      throw SetupError("a % must be followed by two hexadecimal digits (write % itself as %25)");
    }
    decoded += static_cast<char>(std::stoi(digits, nullptr, 16));
    at += 2;
  }
  return decoded;
}

}  // namespace

std::string Endpoint::ToString() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

Endpoint ParseEndpoint(std::string_view text) {
  Endpoint endpoint;
  if (const size_t colon = text.rfind(':'); colon != text.npos && !text.ends_with(']')) {
    if (!absl::SimpleAtoi(std::string(text.substr(colon + 1)), &endpoint.port) ||
        endpoint.port < 1 || endpoint.port > 65'535) {
      throw SetupError("the port must be a number from 1 to 65535");
    }
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty()) throw SetupError("the host is missing");
  endpoint.host = text;
  return endpoint;
}

Url ParseUrl(std::string_view text) {
  Url url;
  const size_t scheme_end = text.find("://");
  if (scheme_end == text.npos) throw SetupError("it is not a URL of the form SCHEME://HOST:PORT");
  url.scheme = text.substr(0, scheme_end);
  text.remove_prefix(scheme_end + 3);
  if (const size_t at = text.rfind('@'); at != text.npos) {
    const std::string_view account = text.substr(0, at);
    const size_t colon = account.find(':');
    url.user = PercentDecoded(account.substr(0, colon));
    if (colon != text.npos) url.password = PercentDecoded(account.substr(colon + 1));
    text.remove_prefix(at + 1);
  }
  if (text.find('?') != text.npos) throw SetupError("the URL takes no options after a ?");
  if (const size_t slash = text.find('/'); slash != text.npos) {
    url.path = PercentDecoded(text.substr(slash + 1));
    text = text.substr(0, slash);
  }
  const std::vector<std::string> hosts = absl::StrSplit(std::string(text), ',');
  for (const std::string& host : hosts) url.endpoints.push_back(ParseEndpoint(host));
  return url;
}

}  // namespace inventoryd
