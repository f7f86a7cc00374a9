pkg_check_modules(nghttp2 REQUIRED IMPORTED_TARGET libnghttp2)

add_executable(bench_yardstick yardstick_server.cc)
inventoryd_target(bench_yardstick)
inventoryd_embed(bench_yardstick usual_freeze_script ${CMAKE_CURRENT_SOURCE_DIR}/usual_freeze.lua)
target_link_libraries(bench_yardstick PRIVATE api_stubs PkgConfig::hiredis)

# What runs while a load is timed, and so is optimised.
add_library(bench_generator STATIC connection.cc ledger.cc load.cc orders.cc shop_traffic.cc)
inventoryd_target(bench_generator)
target_link_libraries(bench_generator PUBLIC test_support absl::str_format PRIVATE PkgConfig::nghttp2)

add_library(bench_workloads STATIC
  bench.cc chain_workloads.cc goods_workloads.cc growth_workloads.cc latency_workloads.cc
  list_workloads.cc meter.cc midnight_workload.cc order_file.cc plot.cc rate_workloads.cc
  read_workloads.cc replay_workloads.cc report.cc rig.cc rpc_timer.cc rpc_workloads.cc
  size_workloads.cc yardsticks.cc)
inventoryd_target(bench_workloads)
target_compile_options(bench_workloads PRIVATE -O1)
target_compile_definitions(bench_workloads PRIVATE
  YARDSTICK_PROGRAM="$<TARGET_FILE:bench_yardstick>")
target_link_libraries(bench_workloads
  PUBLIC bench_generator PRIVATE cli_text absl::strings absl::time ZLIB::ZLIB)

add_executable(inventoryd_bench main.cc)
inventoryd_test_target(inventoryd_bench)
target_link_libraries(inventoryd_bench PRIVATE bench_workloads CLI11::CLI11)
add_dependencies(inventoryd_bench bench_yardstick)

add_executable(bench_test bench_test.cc)
inventoryd_test_target(bench_test)
target_link_libraries(bench_test PRIVATE bench_workloads GTest::gmock GTest::gtest_main ZLIB::ZLIB)
add_test(NAME bench_test COMMAND bench_test)

# Fails on a wrong answer, never on a missed target.
add_test(NAME bench_smoke COMMAND inventoryd_bench
  ceiling flash-sale unary fallback zipf orders replay-kill replay-failover rpcs
  --seconds 0.2 --scale 0.02 --buffer-pool-mb 128 --redo-log-mb 32)
