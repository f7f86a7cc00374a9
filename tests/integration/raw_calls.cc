#include "integration/raw_calls.h"

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/unknown_field_set.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <stdexcept>

namespace inventoryd::test {
namespace {

using google::protobuf::UnknownFieldSet;

// Field numbers of the reflection protocol, whose headers the distributions do not ship.
constexpr int kFileOfSymbol = 4;  // in both the request and the response
constexpr int kListServices = 7;
constexpr int kServiceList = 6;

std::vector<std::string> FieldsOf(const std::string& message, int number) {
  UnknownFieldSet fields;
  if (!fields.ParseFromString(message)) throw std::runtime_error("a malformed reflection answer");
  std::vector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).number() == number) values.emplace_back(fields.field(i).length_delimited());
  }
  return values;
}

// Each answer wraps a list in its first field.
std::vector<std::string> Reflect(const Client& client, int question, const std::string& argument,
                                 int answer) {
  UnknownFieldSet request;
  request.AddLengthDelimited(question, argument);
  std::string bytes;
  request.SerializeToString(&bytes);
  const Method method{"grpc.reflection.v1alpha.ServerReflection", "ServerReflectionInfo"};
  return FieldsOf(FieldsOf(CallRaw(client, method, {bytes}).value(), answer).at(0), 1);
}

}  // namespace

Reply<std::string> CallRaw(const Client& client, const Method& method,
                           const std::vector<std::string>& messages) {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  client.Prepare(context);
  const auto step_succeeded = [&queue] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto call =
      grpc::GenericStub(client.channel()).PrepareCall(&context, method.path(), &queue);
  call->StartCall(&queue);
  bool open = step_succeeded();
  for (size_t i = 0; open && i < messages.size(); ++i) {
    const grpc::Slice slice(messages[i]);
    call->Write(grpc::ByteBuffer(&slice, 1), &queue);
    open = step_succeeded();
  }
  if (open) {
    call->WritesDone(&queue);
    step_succeeded();
  }
  grpc::ByteBuffer answer;
  call->Read(&answer, &queue);
  const bool streaming = step_succeeded() && method.streams;
  if (streaming) context.TryCancel();
  grpc::Status status;
  call->Finish(&status, &queue);
  step_succeeded();

  Reply<std::string> reply{Outcome::From(streaming ? grpc::Status::OK : status)};
  if (grpc::Slice bytes; answer.DumpToSingleSlice(&bytes).ok()) {
    reply.response.assign(bytes.begin(), bytes.end());
  }
  return reply;
}

std::vector<std::string> ReflectServices(const Client& client) {
  std::vector<std::string> names;
  for (const std::string& service : Reflect(client, kListServices, "", kServiceList)) {
    names.push_back(FieldsOf(service, 1).at(0));
  }
  return names;
}

std::vector<Method> ReflectMethods(const Client& client, const std::string& service) {
  google::protobuf::FileDescriptorProto file;
  file.ParseFromString(Reflect(client, kFileOfSymbol, service, kFileOfSymbol).at(0));
  std::vector<Method> methods;
  for (const auto& described : file.service()) {
    if (file.package() + "." + described.name() != service) continue;
    for (const auto& method : described.method()) {
      methods.push_back(
          {service, method.name(), method.input_type().substr(1), method.server_streaming()});
    }
  }
  return methods;
}

std::vector<Method> ReflectApi(const Client& client) {
  std::vector<Method> all;
  for (const std::string& service : ReflectServices(client)) {
    if (!service.starts_with("inventory.v1.")) continue;
    const std::vector<Method> methods = ReflectMethods(client, service);
    all.insert(all.end(), methods.begin(), methods.end());
  }
  return all;
}

}  // namespace inventoryd::test
