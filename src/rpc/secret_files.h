// Passwords, tokens and certificates. Errors are SetupErrors that name the setting and quote no
// secret.
#pragma once

#include <format>

#include "store/chain.h"

namespace inventoryd {

// Puts the setting's name before any error.
template <class Read>
auto Named(std::string_view name, Read read) {
  try {
    return read();
  } catch (const SetupError& error) {
    throw SetupError(std::format("{}: {}", name, error.what()));
  }
}

// Without its final line break; empty if no file is named.
std::string FileText(std::string_view setting, const std::string& path);
std::string PemText(std::string_view setting, const std::string& path);

}  // namespace inventoryd
