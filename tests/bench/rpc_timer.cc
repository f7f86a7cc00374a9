#include "bench/rpc_timer.h"

#include <google/protobuf/generated_message_reflection.h>

#include <algorithm>
#include <memory>

namespace inventoryd::bench {
namespace {

using google::protobuf::Message;
using google::protobuf::MethodDescriptor;

std::vector<const MethodDescriptor*> Methods() {
  // The file has no messages, so only a mention of its table makes the linker keep it.
  const google::protobuf::FileDescriptor* file =
      google::protobuf::DescriptorPool::generated_pool()->FindFileByName(
          descriptor_table_inventory_2fv1_2finventory_2eproto.filename);
  std::vector<const MethodDescriptor*> methods;
  for (int service = 0; service < file->service_count(); ++service) {
    for (int method = 0; method < file->service(service)->method_count(); ++method) {
      methods.push_back(file->service(service)->method(method));
    }
  }
  return methods;
}

std::unique_ptr<Message> NewMessage(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

int CountRows(const Message& response) {
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  response.GetReflection()->ListFields(response, &fields);
  int rows = 0;
  for (const auto* field : fields) {
    if (field->is_repeated()) rows += response.GetReflection()->FieldSize(response, field);
  }
  return rows;
}

Answer WatchOnce(Rig& rig, const std::string& request) {
  const auto parsed = test::Parse<api::WatchFlowsRequest>(request);
  const Clock::time_point start = Clock::now();
  test::FlowWatch watch(rig.client(), parsed);
  const std::optional<api::WatchFlowsResponse> first = watch.Next();
  if (!first) throw std::runtime_error("WatchFlows ended with " + watch.outcome().Name());
  return {Milliseconds(Clock::now() - start), first->flows_size()};
}

}  // namespace

std::vector<std::string> AllRpcs() {
  std::vector<std::string> names;
  for (const MethodDescriptor* method : Methods()) names.emplace_back(method->name());
  return names;
}

Answer CallRpc(Rig& rig, const std::string& rpc, const std::string& request) {
  static const std::vector<const MethodDescriptor*> kMethods = Methods();
  const auto found = std::ranges::find_if(kMethods, [&](auto* one) { return one->name() == rpc; });
  if (found == kMethods.end()) throw std::logic_error("the API has no " + rpc);
  if (rpc == "WatchFlows") return WatchOnce(rig, request);

  const MethodDescriptor& method = **found;
  const std::string path = "/" + std::string(method.service()->full_name()) + "/" + rpc;
  const std::unique_ptr<Message> input = NewMessage(method.input_type());
  const std::unique_ptr<Message> output = NewMessage(method.output_type());
  test::ParseInto(request, *input);
  test::Outcome outcome;
  const Seconds time = Time([&] { outcome = rig.client().Invoke(path, *input, *output); });
  if (!outcome.ok()) {
    throw std::runtime_error(rpc + " ended with " + outcome.Name() + " " +
                             outcome.refusal.message());
  }
  if (const auto* batch = dynamic_cast<const api::BatchResponse*>(output.get())) {
    for (const api::Result& result : batch->results()) {
      if (result.has_refusal()) throw std::runtime_error("Batch: " + result.refusal().message());
    }
  }
  return {Milliseconds(time), CountRows(*output)};
}

double MedianOfSamples(const Bench& bench, const std::function<double(int)>& sample) {
  constexpr int kFewest = 3;
  constexpr int kMost = 200;
  const auto end = Clock::now() + bench.Duration(20) / 20;
  std::vector<double> samples;
  for (int i = 0; i < kFewest || (i < kMost && Clock::now() < end); ++i) {
    samples.push_back(sample(i));
  }
  return Quantile(samples, 0.5);
}

}  // namespace inventoryd::bench
