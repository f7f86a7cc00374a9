add_library(domain STATIC
  buckets.cc needs.cc operation.cc outcome.cc repeats.cc validate.cc catalog/deletion.cc
  catalog/kits.cc catalog/levels.cc catalog/look_alikes.cc catalog/policy.cc catalog/shelf.cc
  catalog/terms.cc catalog/warehouses.cc orders/allocate.cc orders/filling.cc
  orders/filling_kits.cc orders/freeze.cc orders/fulfil.cc orders/kit_lines.cc
  orders/kit_placement.cc orders/reallocate.cc
  orders/reservation_edit.cc orders/serving.cc orders/settle.cc orders/sources.cc
  orders/waiting_list.cc stock/count.cc stock/count_marks.cc stock/count_undo.cc stock/difference.cc
  stock/flows.cc stock/get_stock.cc stock/on_hand.cc
  stock/stock.cc stock/totals.cc transfers/purchases.cc transfers/transfer_edit.cc
  transfers/transfers.cc tx/keys.cc tx/tx.cc tx/view.cc)
inventoryd_target(domain)
target_link_libraries(domain
  PUBLIC store_messages absl::flat_hash_map absl::flat_hash_set absl::inlined_vector absl::strings
    PkgConfig::xxhash
  PRIVATE util absl::node_hash_map absl::time)
