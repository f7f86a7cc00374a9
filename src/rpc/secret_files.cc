#include "rpc/secret_files.h"

#include <fstream>

namespace inventoryd {

std::string FileText(std::string_view setting, const std::string& path) {
  if (path.empty()) return "";
  constexpr size_t kMaxBytes = 1 << 20;
  std::ifstream file(path, std::ios::binary);
  std::string text(kMaxBytes, '\0');
  text.resize(file.read(text.data(), kMaxBytes).gcount());
  const char* fault = text.size() == kMaxBytes ? "is larger than 1 MB"
                      : !file.eof()            ? "cannot be read"
                                               : nullptr;
  text.erase(text.find_last_not_of("\r\n") + 1);
  if (fault == nullptr && text.empty()) fault = "is empty";
  if (fault != nullptr) throw SetupError(std::format("{}: {} {}", setting, path, fault));
  return text;
}

std::string PemText(std::string_view setting, const std::string& path) {
  const std::string text = FileText(setting, path);
  if (path.empty()) return "";
  if (text.find("-----BEGIN ") == text.npos) {
    throw SetupError(std::format("{}: {} is not a PEM file", setting, path));
  }
  return text + "\n";
}

}  // namespace inventoryd
