# find_package(inventoryd) gives the target inventoryd::client.
include(CMakeFindDependencyMacro)

# Protobuf 22 and later must be found through its own package file; Debian's 3.21 has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_dependency(Protobuf)
endif()
find_dependency(gRPC CONFIG)
find_dependency(absl CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/inventorydTargets.cmake)
