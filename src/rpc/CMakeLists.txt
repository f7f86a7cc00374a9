add_library(rpc STATIC
  acceptor.cc access.cc admin.cc call_stats.cc credentials.cc flow_feed.cc gate.cc get_stock.cc lists.cc method.cc
  operations.cc refusal_log.cc secret_files.cc server.cc streams.cc task_pool.cc unary_call.cc)
inventoryd_target(rpc)
target_link_libraries(rpc
  PUBLIC workers PRIVATE health_messages absl::strings absl::synchronization gRPC::grpc++ gRPC::grpc++_reflection
  OpenSSL::SSL)
