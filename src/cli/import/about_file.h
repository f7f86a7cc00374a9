#pragma once

#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"

namespace inventoryd::cli {

// Puts the file's name in front of a Failure of `read`.
auto AboutFile(const std::string& path, auto read) {
  try {
    return read();
  } catch (const Failure& failure) {
    throw failure.WithMessage(
        std::format("{}: {}", path == "-" ? "standard input" : Printable(path), failure.what()));
  }
}

}  // namespace inventoryd::cli
