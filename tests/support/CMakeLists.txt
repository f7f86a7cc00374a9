inventoryd_preloaded_library(faulty_disk faulty_disk.cc)
inventoryd_preloaded_library(shifted_clock shifted_clock.cc)

# Real servers and a client for tests and the benchmark. Failures throw std::runtime_error.
add_library(test_support STATIC
  client.cc daemon.cc http.cc mysql_server.cc process.cc proxy.cc redis_server.cc replica_set.cc
  system.cc)
inventoryd_test_target(test_support)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(test_support PRIVATE
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" FAULTY_DISK_LIBRARY="$<TARGET_FILE:faulty_disk>"
  SHIFTED_CLOCK_LIBRARY="$<TARGET_FILE:shifted_clock>")
add_dependencies(test_support faulty_disk shifted_clock)
target_link_libraries(test_support
  PUBLIC api_stubs health_messages Threads::Threads
  PRIVATE absl::strings PkgConfig::hiredis PkgConfig::mysqlclient)

# A daemon with its stores, and the check that its books agree.
add_library(test_stack STATIC audit.cc stack.cc)
inventoryd_test_target(test_stack)
target_link_libraries(test_stack PUBLIC test_support)
