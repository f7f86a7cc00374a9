add_library(inventory_client STATIC client.cc)
inventoryd_target(inventory_client)
inventoryd_embed(inventory_client kGrpcServiceConfig
  ${PROJECT_SOURCE_DIR}/config/grpc-service-config.json)
set_target_properties(inventory_client PROPERTIES EXPORT_NAME client POSITION_INDEPENDENT_CODE ON)
target_include_directories(inventory_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_compile_features(inventory_client PUBLIC cxx_std_17)
target_link_libraries(inventory_client PUBLIC api_stubs absl::statusor
  PRIVATE absl::str_format absl::strings)
