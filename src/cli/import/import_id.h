// An import's id, such as h3f9a1c22b7d0-4. It is all that a later command has to go by, so it says
// what the figures counted and how many requests there were. Each request's id has it, and so each
// flow.
#pragma once

#include "cli/stock_file/meaning.h"

namespace inventoryd::cli {

// Which orders' goods a stock file put on the books.
enum class Coverage : char {
  kNone = 'n',
  kHeld = 'h',
  kHeldAndPaid = 'p',
  // The file's title left a doubt.
  kPerhapsHeld = 'a',
  kHeldAndPerhapsPaid = 'q',
};
Coverage CoverageOf(Figure figure, std::optional<Figure> or_figure = {});

struct ImportId {
  static ImportId New(Coverage coverage, size_t requests);
  // Takes an id, or that of one of its requests.
  static std::optional<ImportId> Parse(std::string_view text);

  std::string Text() const;
  std::string OfRequest(size_t number) const;

  Coverage coverage;
  int64_t random;
  size_t requests;
};

}  // namespace inventoryd::cli
