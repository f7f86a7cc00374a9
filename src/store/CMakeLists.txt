add_library(store STATIC
  address.cc chain.cc)
inventoryd_target(store)
target_link_libraries(store PUBLIC domain PRIVATE absl::random_random absl::strings PkgConfig::lz4)
