add_executable(inventoryd logging.cc main.cc metrics.cc settings.cc status_port.cc)
inventoryd_target(inventoryd)
target_compile_definitions(inventoryd PRIVATE INVENTORYD_VERSION="${PROJECT_VERSION}")
# Nothing here is on a call's path.
target_compile_options(inventoryd PRIVATE -O1)
target_link_libraries(inventoryd
  PRIVATE rpc mysql_store redis_store absl::strings CLI11::CLI11 civetweb::civetweb prometheus-cpp::core)

# Calls are allocated on one thread and freed on another, which glibc's allocator does slowly.
if(jemalloc_FOUND AND NOT INVENTORYD_SANITIZE)
  target_link_libraries(inventoryd PRIVATE PkgConfig::jemalloc)
endif()
