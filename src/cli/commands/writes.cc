#include "cli/commands/writes.h"

#include <charconv>
#include <random>

namespace inventoryd::cli {
namespace {

// A SKU may itself hold "=" or "@", so the line is cut at the last "=" that a number follows.
api::Line ParseLine(const std::string& text, const LineOptions& defaults) {
  for (size_t at = text.rfind('='); at != std::string::npos && at > 0;
       at = text.rfind('=', at - 1)) {
    const char* end = text.data() + text.size();
    int64_t quantity = 0;
    const char* number = text.data() + at + 1;
    if (number[0] == '+' && IsDigit(number[1])) ++number;
    const auto [rest, error] = std::from_chars(number, end, quantity);
    if (error != std::errc() || (rest != end && (*rest != '@' || rest + 1 == end))) continue;
    api::Line line;
    line.set_sku(text.substr(0, at));
    line.set_quantity(quantity);
    line.set_warehouse(rest == end ? defaults.warehouse : std::string(rest + 1, end));
    line.set_lot(defaults.lot);
    line.set_lot_expiry(defaults.lot_expiry);
    if (defaults.at_least) line.set_min_quantity(std::min(*defaults.at_least, quantity));
    return line;
  }
  throw BadInput(std::format(
      "{} is not a line; write SKU=QUANTITY or SKU=QUANTITY@WAREHOUSE, with a whole number",
      Quoted(text)));
}

}  // namespace

google::protobuf::RepeatedPtrField<api::Line> ParseLines(const LineOptions& goods) {
  // Without lines, a request covers everything: far more than these flags ask for.
  if (goods.lines.empty() && !(goods.warehouse.empty() && goods.lot.empty() &&
                               goods.lot_expiry.empty() && !goods.at_least)) {
    throw BadInput(
        "--warehouse, --lot, --expiry and --at-least apply to lines; give at least one "
        "SKU=QUANTITY");
  }
  google::protobuf::RepeatedPtrField<api::Line> lines;
  for (const std::string& text : goods.lines) lines.Add(ParseLine(text, goods));
  return lines;
}

std::string RequestId(const std::string& given) {
  if (!given.empty()) return given;
  std::random_device random;
  return std::format("ctl-{:08x}{:08x}{:08x}", random(), random(), random());
}

}  // namespace inventoryd::cli
