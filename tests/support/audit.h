#pragma once

#include <string>
#include <vector>

#include "support/stack.h"

namespace inventoryd::test {

// Calls `visit` with each page of a list, and returns the number of pages.
template <typename Request, typename Call, typename Visit>
int ForEachPage(Request request, const Call& call, const Visit& visit) {
  for (int pages = 1;; ++pages) {
    const auto page = call(request).value();
    visit(page);
    if (page.next_page_token().empty()) return pages;
    request.set_page_token(page.next_page_token());
  }
}

// Compares every level in GetStock, ListStock, the tables, the sum of its flows and its last
// flow's `after`, and runs Reconcile. Returns a line for each disagreement. Callers must be idle.
std::string Audit(Stack& stack);

}  // namespace inventoryd::test
