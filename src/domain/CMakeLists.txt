add_library(domain STATIC
  allocate.cc allocation_memo.cc buckets.cc catalog.cc count.cc freeze.cc fulfil.cc hold_edit.cc
  keys.cc needs.cc operation.cc outcome.cc policy.cc repeats.cc settle.cc stock.cc transfers.cc
  tx.cc validate.cc view.cc)
inventoryd_target(domain)
target_link_libraries(domain
  PUBLIC store_messages absl::flat_hash_map absl::flat_hash_set absl::inlined_vector fmt::fmt
  PRIVATE absl::time PkgConfig::xxhash)
