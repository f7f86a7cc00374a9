#include "rpc/method.h"

#include "domain/validate.h"

namespace inventoryd {
namespace {

grpc::StatusCode CodeOf(v1::Reason reason) {
  switch (reason) {
    case v1::REASON_INVALID_REQUEST:
      return grpc::INVALID_ARGUMENT;
    case v1::REASON_UNKNOWN_SKU:
    case v1::REASON_UNKNOWN_RESERVATION:
    case v1::REASON_UNKNOWN_TRANSFER:
    case v1::REASON_UNKNOWN_WAREHOUSE:
    case v1::REASON_UNKNOWN_LOT:
    case v1::REASON_UNKNOWN_SERVICE:
      return grpc::NOT_FOUND;
    case v1::REASON_ID_REUSED:
      return grpc::ALREADY_EXISTS;
    case v1::REASON_STALE_COUNT:
    case v1::REASON_STALE_VERSION:
      return grpc::ABORTED;
    case v1::REASON_STALE_CURSOR:
      return grpc::OUT_OF_RANGE;
    case v1::REASON_UNAVAILABLE:
      return grpc::UNAVAILABLE;
    case v1::REASON_DAMAGED_DATA:
      return grpc::DATA_LOSS;
    case v1::REASON_UNAUTHENTICATED:
      return grpc::UNAUTHENTICATED;
    case v1::REASON_PERMISSION_DENIED:
      return grpc::PERMISSION_DENIED;
    default:
      return grpc::FAILED_PRECONDITION;
  }
}

std::string_view ViewOf(const grpc::string_ref& text) { return {text.data(), text.size()}; }

}  // namespace

void Loop::Run() {
  void* tag = nullptr;
  for (bool ok = false; queue_->Next(&tag, &ok);) static_cast<Event*>(tag)->Occur(ok);
}

void Loop::Post(Event& event) {
  const std::lock_guard lock(mutex_);
  posted_.push_back(&event);
  if (posted_.size() == 1) {
    alarm_.Set(queue_.get(), gpr_inf_past(GPR_CLOCK_MONOTONIC), static_cast<Event*>(this));
  }
}

void Loop::Occur(bool /*ok*/) {
  std::unique_lock lock(mutex_);
  const std::vector<Event*> events = std::exchange(posted_, {});
  lock.unlock();
  for (Event* event : events) event->Occur(true);
}

RawService::RawService(const google::protobuf::ServiceDescriptor& service) {
  for (int index = 0; index < service.method_count(); ++index) {
    const google::protobuf::MethodDescriptor& method = *service.method(index);
    paths_.push_back("/" + std::string(service.full_name()) + "/" + std::string(method.name()));
    using grpc::internal::RpcMethod;
    AddMethod(new grpc::internal::RpcServiceMethod(
        paths_.back().c_str(),
        method.server_streaming() ? RpcMethod::SERVER_STREAMING : RpcMethod::NORMAL_RPC, nullptr));
    MarkMethodRaw(index);
  }
}

v1::Refusal* Method::Authorize(const grpc::ServerContext& context, Arena* arena,
                               std::string_view& actor) const {
  if (handler.role == kAnyone) return nullptr;
  if (gate.settings.credentials.tokens.empty()) {
    if (gate.settings.credentials.tls_client_authority.empty()) return nullptr;
    // The connection owns the name, and outlives the call.
    for (const grpc::string_ref& name :
         context.auth_context()->FindPropertyValues("x509_common_name")) {
      if (IdFault(ViewOf(name)) == nullptr) actor = ViewOf(name);
    }
    return nullptr;
  }
  const auto header = context.client_metadata().find("authorization");
  const bool given = header != context.client_metadata().end();
  const std::shared_ptr<const Tokens> tokens = gate.credentials.tokens();
  const Caller* caller = given ? tokens->Find(ViewOf(header->second)) : nullptr;
  if (caller == nullptr) {
    return MakeRefusal(arena, v1::REASON_UNAUTHENTICATED,
                       given ? "the bearer token is not known" : "a bearer token is required");
  }
  if ((caller->roles & handler.role) != handler.role) {
    return MakeRefusal(arena, v1::REASON_PERMISSION_DENIED,
                       std::format("{} lacks the role {}", caller->name, RoleName(handler.role)));
  }
  actor = *Arena::Create<std::string>(arena, caller->name);  // The tokens may be replaced.
  return nullptr;
}

v1::Refusal* Method::Parse(grpc::ByteBuffer& bytes, Message& request, Arena* arena) const {
  grpc::Slice whole;
  const bool parsed = (bytes.TrySingleSlice(&whole).ok() || bytes.DumpToSingleSlice(&whole).ok()) &&
                      request.ParseFromArray(whole.begin(), static_cast<int>(whole.size()));
  bytes.Clear();
  std::string fault = parsed ? handler.validate(request)
                             : "the request is not valid protobuf, or has text that is not UTF-8";
  return fault.empty() ? nullptr : MakeRefusal(arena, v1::REASON_INVALID_REQUEST, std::move(fault));
}

grpc::ByteBuffer ToBytes(const Message& message, size_t size) {
  grpc_slice bytes = grpc_slice_malloc(size);
  message.SerializeWithCachedSizesToArray(GRPC_SLICE_START_PTR(bytes));
  const grpc::Slice slice(bytes, grpc::Slice::STEAL_REF);
  return {&slice, 1};
}

grpc::Status ToStatus(const v1::Refusal& refusal) {
  v1::StatusDetails details;
  details.set_code(CodeOf(refusal.reason()));
  details.set_message(ReasonName(refusal.reason()) + ": " + refusal.message());
  details.add_details()->PackFrom(refusal);
  return {CodeOf(refusal.reason()), details.message(), details.SerializeAsString()};
}

}  // namespace inventoryd
