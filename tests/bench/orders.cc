#include "bench/orders.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <stdexcept>

#include "inventory/v1/orders.pb.h"

namespace inventoryd::bench {
namespace {

namespace api = ::inventory::v1;

constexpr size_t kIdSize = 16;
constexpr char kIdBlank = '#';
constexpr char kSkuBlank = '?';
// A prime above any number of SKUs, so that popular ones are not neighbours in the tables.
constexpr uint64_t kRankStep = 2'654'435'761;

// A call's tag is its first order's number, and whether it confirms.
int64_t MakeTag(int64_t first, bool confirm) { return first * 2 + (confirm ? 1 : 0); }
int64_t FirstOrder(const Call& call) { return call.tag / 2; }
bool Confirms(const Call& call) { return call.tag % 2 == 1; }

uint64_t Scatter(uint64_t number) {  // the last step of SplitMix64
  number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9;
  number = (number ^ (number >> 27)) * 0x94d049bb133111eb;
  return number ^ (number >> 31);
}

void WriteId(uint64_t number, char* id) {
  uint64_t bits = Scatter(number);
  for (size_t i = 0; i < kIdSize; ++i, bits >>= 4) id[i] = "0123456789abcdef"[bits & 15];
}

// Takes a leading field off `message` if that is the nested message `number`; else gives nothing.
std::string_view TakeNested(std::string_view& message, uint32_t number) {
  constexpr uint32_t kLengthDelimited = 2;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(message.data()),
                                               static_cast<int>(message.size()));
  uint32_t size = 0;
  if (!input.ExpectTag(number << 3 | kLengthDelimited) || !input.ReadVarint32(&size)) return {};
  const std::string_view field = message.substr(input.CurrentPosition(), size);
  message.remove_prefix(input.CurrentPosition() + field.size());
  return field;
}

// The same as Accepted(), for one result of a Batch. Parsing it would cost ten times as much.
bool ResultAccepted(std::string_view result) {
  static const std::string kSoldOut = [] {
    api::Refusal refusal;
    refusal.set_reason(api::REASON_INSUFFICIENT_STOCK);
    return refusal.SerializeAsString();
  }();
  if (!TakeNested(result, api::Result::kReservationFieldNumber).empty()) return true;
  const std::string_view bytes = TakeNested(result, api::Result::kRefusalFieldNumber);
  if (bytes.starts_with(kSoldOut)) return false;
  api::Refusal refusal;
  if (bytes.empty() || !refusal.ParseFromString(std::string(bytes))) {
    throw std::runtime_error("a Batch lacks a result");
  }
  throw std::runtime_error("an operation of a Batch was refused: " + refusal.ShortDebugString());
}

}  // namespace

std::string RandomId(uint64_t number) {
  std::string id(kIdSize, kIdBlank);
  WriteId(number, id.data());
  return id;
}

Account& ByZipf(Accounts accounts, uint64_t random_bits) {
  const double uniform = std::ldexp(static_cast<double>(random_bits >> 11), -53);
  const auto rank =
      static_cast<uint64_t>(std::pow(static_cast<double>(accounts.size() + 1), uniform));
  return accounts[rank * kRankStep % accounts.size()];
}

bool Accepted(const Call& call) {
  if (call.code == Code::kOk) return true;
  if (call.code == Code::kFailedPrecondition &&
      call.status_message.starts_with("INSUFFICIENT_STOCK")) {
    return false;
  }
  throw std::runtime_error(std::string(call.path) + " ended with gRPC code " +
                           std::to_string(static_cast<int>(call.code)) + ": " +
                           call.status_message);
}

Orders::Orders(Accounts accounts, const OrderOptions& options)
    : accounts_(accounts), options_(options), freeze_(MakeForm(false)), confirm_(MakeForm(true)) {
  std::random_device random;
  seed_ = std::uniform_int_distribution<uint64_t>()(random);
}

Orders::Form Orders::MakeForm(bool confirm) const {
  const std::string id(kIdSize, kIdBlank);
  const std::string sku(accounts_.front().sku.size(), kSkuBlank);
  api::BatchRequest batch;
  api::Operation& operation = *batch.add_operations();
  std::string one;
  if (confirm) {
    operation.mutable_confirm()->set_reservation_id(id);
    one = operation.confirm().SerializeAsString();
  } else {
    api::FreezeRequest& freeze = *operation.mutable_freeze();
    freeze.set_reservation_id(id);
    freeze.set_allow_incoming(options_.allow_incoming);
    const auto add_line = [&](const std::string& of_sku) {
      api::Line& line = *freeze.add_lines();
      line.set_sku(of_sku);
      line.set_quantity(1);
    };
    if (!options_.takes_one_of_each) {
      add_line(sku);
    } else if (!options_.kit.empty()) {
      add_line(options_.kit);
    } else {
      for (const Account& account : accounts_) add_line(account.sku);
    }
    if (options_.ttl.count() != 0) {
      *freeze.mutable_ttl() =
          google::protobuf::util::TimeUtil::MillisecondsToDuration(options_.ttl.count());
    }
    one = freeze.SerializeAsString();
  }
  if (options_.batch > 0) one = batch.SerializeAsString();
  Form form{.stride = one.size(), .id_offset = one.find(id), .sku_offset = one.find(sku)};
  for (int i = 0; i < std::max(options_.batch, 1); ++i) form.bytes += one;
  return form;
}

Account& Orders::AccountOf(int64_t order) const {
  const size_t count = accounts_.size();
  if (count == 1) return accounts_.front();
  if (options_.popularity == Popularity::kInTurn) return accounts_[order % count];
  return ByZipf(accounts_, Scatter(~(seed_ + order)));
}

void Orders::Fill(Call& call, bool confirm, int64_t first, int64_t count) {
  const Form& form = confirm ? confirm_ : freeze_;
  const std::string_view unary_path = confirm ? kConfirmPath : kFreezePath;
  call.path = options_.batch > 0 ? kBatchPath : unary_path;
  call.tag = MakeTag(first, confirm);
  call.operations = count;
  char* operation = call.SetRequest(std::string_view(form.bytes).substr(0, form.stride * count));
  for (int64_t order = first; order < first + count; ++order, operation += form.stride) {
    WriteId(seed_ + order, operation + form.id_offset);
    if (form.sku_offset != std::string::npos)
      std::ranges::copy(AccountOf(order).sku, operation + form.sku_offset);
  }
}

bool Orders::Next(Call& call) {
  if (!to_confirm_.empty()) {
    Fill(call, true, to_confirm_.front().first, to_confirm_.front().second);
    to_confirm_.pop_front();
    return true;
  }
  const int64_t count =
      std::clamp<int64_t>(options_.limit - next_order_, 0, std::max(options_.batch, 1));
  if (count == 0) return false;
  Fill(call, false, next_order_, count);
  next_order_ += count;
  return true;
}

void Orders::Book(const Call& call, int64_t index, bool accepted) const {
  for (Account& account :
       options_.takes_one_of_each ? accounts_ : Accounts(&AccountOf(FirstOrder(call) + index), 1)) {
    if (accepted) account.amounts.Add(Confirms(call) ? kConfirmed : kFrozen, 1);
    account.sold_out |= !accepted;
  }
}

void Orders::Answered(const Call& call) {
  const bool accepted = Accepted(call);
  if (options_.batch == 0) {
    Book(call, 0, accepted);
  } else {
    std::string_view results = call.Response();
    for (int64_t i = 0; i < call.operations; ++i) {
      Book(call, i, ResultAccepted(TakeNested(results, api::BatchResponse::kResultsFieldNumber)));
    }
    if (!results.empty()) throw std::runtime_error("a Batch has more results than operations");
  }
  if (options_.then_confirm && !Confirms(call)) {
    to_confirm_.emplace_back(FirstOrder(call), call.operations);
  }
}

void Orders::Abandoned(const Call& call) {
  if (Confirms(call)) Traffic::Abandoned(call);
  for (int64_t i = 0; i < call.operations; ++i) ++AccountOf(FirstOrder(call) + i).unsure;
}

}  // namespace inventoryd::bench
