add_library(domain STATIC
  buckets.cc needs.cc operation.cc outcome.cc repeats.cc validate.cc catalog/catalog.cc
  catalog/policy.cc orders/allocate.cc orders/allocation_memo.cc orders/freeze.cc orders/fulfil.cc
  orders/reservation_edit.cc orders/settle.cc stock/count.cc stock/stock.cc transfers/transfers.cc
  tx/keys.cc tx/tx.cc tx/view.cc)
inventoryd_target(domain)
target_link_libraries(domain
  PUBLIC store_messages absl::flat_hash_map absl::flat_hash_set absl::inlined_vector fmt::fmt
  PRIVATE absl::time PkgConfig::xxhash)
