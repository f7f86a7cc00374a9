// The RPCs that run as operations in the engine.
#include "rpc/api.h"

namespace inventoryd {
namespace {

// Puts an outcome's message, which shares the response's arena, in its place without a copy.
Message& Assemble(const Outcome& outcome, Message& empty) {
  using google::protobuf::FieldDescriptor;
  const google::protobuf::Descriptor* type = empty.GetDescriptor();
  const google::protobuf::Descriptor* given =
      outcome.value ? outcome.value->GetDescriptor() : nullptr;
  Message& response = given == type ? *outcome.value : empty;
  for (int index = 0; index < type->field_count(); ++index) {
    const FieldDescriptor* field = type->field(index);
    if (given != nullptr && field->message_type() == given) {
      response.GetReflection()->UnsafeArenaSetAllocatedMessage(&response, outcome.value, field);
    } else if (outcome.replayed && field->name() == "replayed") {
      response.GetReflection()->SetBool(&response, field, true);
    }
  }
  return response;
}

Role RoleOf(Sender sender) {
  switch (sender) {
    case Sender::kAnyReader:
      return kReadRole;
    case Sender::kOrders:
      return kOrdersRole;
    case Sender::kWarehouse:
      return kWarehouseRole;
    case Sender::kDaemon:
      break;
  }
  return kAdminRole;
}

template <class Given>
Operation Checked(const Given& request, Arena* arena) {
  Operation operation{&request};
  if (std::string fault = Validate(request); !fault.empty()) {
    operation.outcome = MakeRefusal(arena, v1::REASON_INVALID_REQUEST, std::move(fault));
  }
  return operation;
}

Operation OperationOf(const v1::Operation& given, Arena* arena) {
  if (given.has_freeze()) return Checked(given.freeze(), arena);
  if (given.has_confirm()) return Checked(given.confirm(), arena);
  if (given.has_release()) return Checked(given.release(), arena);
  if (given.has_ship()) return Checked(given.ship(), arena);
  if (given.has_cancel()) return Checked(given.cancel(), arena);
  return {.outcome =
              MakeRefusal(arena, v1::REASON_INVALID_REQUEST,
                          "the operation is not a freeze, confirm, release, ship or cancel")};
}

// Results may share a reservation, so each gets a copy of its own.
void AbridgeBatch(Message& message, size_t limit) {
  auto& response = static_cast<v1::BatchResponse&>(message);
  size_t bytes = response.ByteSizeLong();
  auto& results = *response.mutable_results();
  for (auto result = results.rbegin(); result != results.rend() && bytes > limit; ++result) {
    if (!result->has_reservation()) continue;
    v1::Reservation* brief = New<v1::Reservation>(response.GetArena());
    *brief = result->reservation();
    brief->clear_allocations();
    bytes -= result->ByteSizeLong();
    result->unsafe_arena_set_allocated_reservation(brief);
    result->set_abridged(true);
    bytes += result->ByteSizeLong();
  }
}

}  // namespace

void Api::ReplyWithOutcome(Exchange& exchange) {
  const Outcome& outcome = exchange.only_operation.outcome;
  if (outcome.refusal == nullptr) return exchange.Reply(Assemble(outcome, *exchange.response));
  NoteRefusal(exchange.only_operation, exchange.actor);
  exchange.Refuse(*outcome.refusal);
}

void Api::NoteRefusal(const Operation& operation, std::string_view actor) {
  const v1::Refusal& refusal = *operation.outcome.refusal;
  refusals_.Add(operation.request, refusal, actor);
  if (refusal.reason() != v1::REASON_DAMAGED_DATA) return;
  engine_.signals().alerts.Raise(refusal.message(), refusal.message(), std::chrono::minutes(5));
}

void Api::SetOperation(Exchange& exchange, Request request) {
  exchange.only_operation.request = request;
  exchange.operations = {&exchange.only_operation, 1};
  if (!exchange.on_done) exchange.on_done = [this](Exchange& done) { ReplyWithOutcome(done); };
}

void Api::Submit(Exchange& exchange, Request request) {
  SetOperation(exchange, request);
  engine_.Submit(exchange);
}

void Api::HandleBatch(Exchange& exchange) {
  const auto& given = static_cast<const v1::BatchRequest&>(*exchange.request).operations();
  auto& operations = *Arena::Create<std::vector<Operation>>(exchange.arena);
  operations.reserve(given.size());
  for (const v1::Operation& next : given) operations.push_back(OperationOf(next, exchange.arena));
  exchange.operations = operations;
  exchange.on_done = [this](Exchange& done) { ReplyToBatch(done); };
  engine_.Submit(exchange);
}

void Api::ReplyToBatch(Exchange& exchange) {
  auto& response = static_cast<v1::BatchResponse&>(*exchange.response);
  response.mutable_results()->Reserve(static_cast<int>(exchange.operations.size()));
  std::array<int64_t, v1::Reason_ARRAYSIZE> counts{};
  for (const Operation& operation : exchange.operations) {
    const Outcome& outcome = operation.outcome;
    v1::Result& result = *response.add_results();
    if (outcome.refusal == nullptr) {
      result.unsafe_arena_set_allocated_reservation(static_cast<v1::Reservation*>(outcome.value));
      result.set_replayed(outcome.replayed);
      ++counts[0];
      continue;
    }
    NoteRefusal(operation, exchange.actor);
    if (outcome.refusal->reason() == v1::REASON_UNAVAILABLE)
      return exchange.Refuse(*outcome.refusal);
    result.unsafe_arena_set_allocated_refusal(outcome.refusal);
    ++counts[outcome.refusal->reason()];
  }
  for (size_t reason = 0; reason < counts.size(); ++reason) {
    if (counts[reason] > 0) stats_.batch_operations[reason] += counts[reason];
  }
  exchange.Reply(response);
}

void Api::AfterFlush(Exchange& exchange, std::function<void()> task) {
  if (!engine_.monitor().mysql_up()) {
    return exchange.Refuse(v1::REASON_UNAVAILABLE, std::string(kMysqlDown));
  }
  queries_.Run(exchange, [this, task = std::move(task)] {
    database_.flush->All();
    task();
  });
}

void Api::HandleCount(Exchange& exchange) {
  auto* count = Arena::Create<CountWithHistory>(exchange.arena);
  count->request = static_cast<const v1::CountRequest*>(exchange.request);
  if (!count->request->has_as_of()) return Submit(exchange, &std::as_const(*count));
  // However old the count is, a short pick of a moment ago bears on it.
  AfterFlush(exchange, [this, &exchange, count] {
    if (!count->request->dry_run()) {
      reports_.ReadPast(*count);
      return Submit(exchange, &std::as_const(*count));
    }
    Arena& arena =
        **Arena::Create<std::unique_ptr<Arena>>(exchange.arena, std::make_unique<Arena>());
    exchange.only_operation.outcome =
        reports_.TryCount(*count->request, engine_.monitor().Now(), arena);
    ReplyWithOutcome(exchange);
  });
}

void Api::HandleUndoCount(Exchange& exchange) {
  auto* undo = Arena::Create<UndoWithHistory>(exchange.arena);
  undo->request = static_cast<const v1::UndoCountRequest*>(exchange.request);
  AfterFlush(exchange, [this, &exchange, undo] {
    reports_.ReadPast(*undo);
    Submit(exchange, &std::as_const(*undo));
  });
}

// The search takes no lock. Under the lock, it is enough that nothing has moved there since.
void Api::HandleDeleteWarehouse(Exchange& exchange) {
  auto* deletion = Arena::Create<WarehouseDeletion>(exchange.arena);
  deletion->request = static_cast<const v1::DeleteWarehouseRequest*>(exchange.request);
  AfterFlush(exchange, [this, &exchange, deletion] {
    const std::string& warehouse = deletion->request->warehouse();
    const Reports::StockFound found = reports_.FindStock(warehouse, exchange.deadline);
    deletion->known = found.warehouse_exists;
    deletion->stocked_sku = found.sku;
    SetOperation(exchange, &std::as_const(*deletion));
    if (!found.warehouse_exists || !found.sku.empty()) return engine_.Submit(exchange);
    engine_.RunSealed(exchange, [&](SealedTx& tables) {
      deletion->stocked_sku = tables.FindMovedSku(warehouse, found.flow_id);
    });
  });
}

template <class Given, class Wrapped>
void Api::AddWrapped(void (Api::*handle)(Exchange&)) {
  Handler& handler = Add<Given>(RoleOf(std::get<OperationKind<const Wrapped>>(kOperations).sender));
  handler.queue = Handler::Queue::kWrites;
  handler.unary = std::bind_front(handle, this);
}

template <class Given>
void Api::AddOperation(const OperationKind<Given>& kind) {
  // The daemon's own requests are no messages.
  if constexpr (std::is_base_of_v<Message, Given>) {
    Handler& handler = Add<std::remove_const_t<Given>>(RoleOf(kind.sender));
    handler.queue =
        kind.access == Access::kWrite ? Handler::Queue::kWrites : Handler::Queue::kReads;
    handler.unary = [this](Exchange& exchange) {
      Submit(exchange, static_cast<Given*>(exchange.request));
    };
  }
}

void Api::AddOperations() {
  std::apply([this](const auto&... kind) { (AddOperation(kind), ...); }, kOperations);
  Add<v1::GetStockRequest>(kReadRole).unary = [this](Exchange& it) { HandleGetStock(it); };

  AddWrapped<v1::CountRequest, CountWithHistory>(&Api::HandleCount);
  AddWrapped<v1::UndoCountRequest, UndoWithHistory>(&Api::HandleUndoCount);
  AddWrapped<v1::DeleteWarehouseRequest, WarehouseDeletion>(&Api::HandleDeleteWarehouse);
  Handler& batch = Add<v1::BatchRequest>(kOrdersRole);
  batch.queue = Handler::Queue::kWrites;
  batch.unary = [this](Exchange& it) { HandleBatch(it); };
  batch.abridge = AbridgeBatch;
}

}  // namespace inventoryd
