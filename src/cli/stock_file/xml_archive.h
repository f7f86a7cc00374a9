// The XML files in a zip archive, read as a stream of events.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct zip;

namespace inventoryd::cli {

class XmlAttributes {
 public:
  explicit XmlAttributes(const char** pairs) : pairs_(pairs) {}
  // Empty if there is none.
  std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

// Names come without their namespace's prefix. Any of these may throw.
struct XmlHandlers {
  std::function<void(std::string_view name, XmlAttributes)> start;
  std::function<void(std::string_view name)> end = [](std::string_view) {};
  std::function<void(std::string_view text)> text = [](std::string_view) {};
  std::function<bool()> has_enough = [] { return false; };
};

// It throws a Failure for an archive that is damaged or too large. The file stays the caller's.
class XmlArchive {
 public:
  static constexpr uint64_t kMostUnpackedBytes = uint64_t{2} << 30;  // of one member

  explicit XmlArchive(std::FILE* file);
  // False if there is no such member.
  bool Parse(const std::string& member, const XmlHandlers& handlers);

 private:
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace inventoryd::cli
