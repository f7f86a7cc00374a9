add_library(redis_store STATIC
  address.cc apply_arguments.cc connection.cc redis_store.cc router.cc)
inventoryd_target(redis_store)
inventoryd_embed(redis_store kApplyScript ${PROJECT_SOURCE_DIR}/scripts/lua/apply.lua)
inventoryd_embed(redis_store kProbeScript ${PROJECT_SOURCE_DIR}/scripts/lua/probe.lua)
target_link_libraries(redis_store PUBLIC store PRIVATE absl::strings PkgConfig::hiredis PkgConfig::msgpack)

if(hiredis_ssl_FOUND)
  target_compile_definitions(redis_store PRIVATE INVENTORYD_REDIS_TLS)
  target_link_libraries(redis_store PRIVATE PkgConfig::hiredis_ssl OpenSSL::SSL)
endif()
