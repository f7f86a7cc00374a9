#include "engine/recent_stock.h"

namespace inventoryd {
namespace {

constexpr size_t kRecentStockBytes = 32 << 20;
// Larger questions and answers are rare, and would push out many small ones.
constexpr size_t kLongestQuestion = 1 << 10;
constexpr size_t kLongestAnswer = 64 << 10;

// All but the SKU, which goes after it.
std::string QuestionOf(const v1::GetStockRequest& request) {
  std::string question(1, request.totals_only() ? 't' : 'l');
  for (const std::string& warehouse : request.warehouses()) {
    if (question.size() <= kLongestQuestion) question.append(warehouse).push_back('\0');
  }
  return question;
}

}  // namespace

std::vector<int> RecentStock::Fill(const v1::GetStockRequest& request, Steady::time_point oldest,
                                   v1::GetStockResponse& response) {
  std::string key = QuestionOf(request);
  const size_t question_size = key.size();
  std::vector<int> unfilled;
  const std::lock_guard lock(mutex_);
  for (const std::string& sku : request.skus()) {
    const Answer* answer = answers_.Find(key.erase(question_size).append(sku));
    v1::Stock& stock = *response.add_stocks();
    if (answer == nullptr || answer->asked < oldest || !stock.ParseFromString(answer->stock)) {
      unfilled.push_back(response.stocks_size() - 1);
    }
  }
  return unfilled;
}

void RecentStock::Keep(const v1::GetStockRequest& request, Steady::time_point asked,
                       const v1::GetStockResponse& response) {
  const std::string question = QuestionOf(request);
  if (question.size() > kLongestQuestion) return;
  const std::lock_guard lock(mutex_);
  for (const v1::Stock& stock : response.stocks()) {
    const size_t bytes = stock.ByteSizeLong();
    if (bytes > kLongestAnswer) continue;
    answers_.Put(question + stock.sku(), {asked, stock.SerializeAsString()}, bytes);
  }
  answers_.Trim(kRecentStockBytes);
}

}  // namespace inventoryd
