# The checker links nothing, so it cannot share a mistake with the daemon.
add_library(fault_checker STATIC
  check_effects.cc check_reservations.cc check_stock.cc checker.cc effects.cc history.cc
  refusals.cc timeline.cc)
inventoryd_test_target(fault_checker)
# Unlike other test code, it computes.
target_compile_options(fault_checker PRIVATE -O1)

add_executable(fault_checker_test checker_test.cc)
inventoryd_test_target(fault_checker_test)
target_link_libraries(fault_checker_test PRIVATE fault_checker GTest::gtest_main)
add_test(NAME fault_checker COMMAND fault_checker_test)

add_executable(fault_suite
  cluster_faults.cc daemon_faults.cc endpoint.cc fault.cc main.cc mysql_faults.cc pauses.cc
  primary_faults.cc redis_faults.cc schedule.cc testbed.cc wholesale.cc workload.cc)
inventoryd_test_target(fault_suite)
target_link_libraries(fault_suite PRIVATE fault_checker test_support CLI11::CLI11)

add_dependencies(fault_suite shifted_clock)
target_compile_definitions(fault_suite PRIVATE
  SHIFTED_CLOCK_LIBRARY="$<TARGET_FILE:shifted_clock>"
  KEPT_FOLDER="${PROJECT_BINARY_DIR}/fault-histories")

# Each fault once, alone; then those of the Cluster with others mixed in. On two cores, any more at
# once leave calls waiting for their deadline.
add_test(NAME faults COMMAND fault_suite --operations 3000)
add_test(NAME faults_cluster COMMAND fault_suite --cluster --schedules 7 --mixed --parallel 2)
set_tests_properties(faults faults_cluster PROPERTIES TIMEOUT 900 RUN_SERIAL TRUE)
