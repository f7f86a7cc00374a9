#include "cli/import/import_id.h"

#include <format>
#include <random>

#include "cli/output/text.h"

namespace inventoryd::cli {
namespace {

constexpr std::string_view kRequestPrefix = "import-";
constexpr size_t kRandomDigits = 14;

}  // namespace

Coverage CoverageOf(Figure figure, std::optional<Figure> or_figure) {
  if (figure == Figure::kOnHand) return Coverage::kHeldAndPaid;
  if (figure == Figure::kUnsold) return or_figure ? Coverage::kHeldAndPerhapsPaid : Coverage::kHeld;
  return or_figure ? Coverage::kPerhapsHeld : Coverage::kNone;
}

ImportId ImportId::New(Coverage coverage, size_t requests) {
  std::random_device device;
  constexpr int64_t kMost = (int64_t{1} << 4 * kRandomDigits) - 1;
  return {coverage, std::uniform_int_distribution<int64_t>(0, kMost)(device), requests};
}

std::optional<ImportId> ImportId::Parse(std::string_view text) {
  if (text.starts_with(kRequestPrefix)) {
    text.remove_prefix(kRequestPrefix.size());
    text = text.substr(0, text.rfind('-'));
  }
  if (text.size() <= kRandomDigits + 2 || !std::string_view("nhpaq").contains(text[0]))
    return std::nullopt;
  const auto random = ParseNumber(text.substr(1, kRandomDigits), 16);
  const auto requests = ParseNumber(text.substr(kRandomDigits + 2));
  if (!random || !requests || *requests < 0 || *requests > kMostFileLines) return std::nullopt;
  const ImportId id{static_cast<Coverage>(text[0]), *random, static_cast<size_t>(*requests)};
  return id.Text() == text ? std::optional(id) : std::nullopt;
}

std::string ImportId::Text() const {
  return std::format("{}{:0{}x}-{}", static_cast<char>(coverage), random, kRandomDigits, requests);
}

std::string ImportId::OfRequest(size_t number) const {
  return std::format("{}{}-{}", kRequestPrefix, Text(), number + 1);
}

}  // namespace inventoryd::cli
