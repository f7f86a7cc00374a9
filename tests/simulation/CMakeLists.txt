add_executable(simulation_test
  books.cc business.cc calendar.cc count_events.cc in_tray.cc judge.cc judge_test.cc launch.cc
  lorry_events.cc order_events.cc parcel_events.cc shelf_events.cc simulation_test.cc)
inventoryd_test_target(simulation_test)
# A long run shares its cores with the daemon.
target_compile_options(simulation_test PRIVATE -O1)
target_link_libraries(simulation_test PRIVATE test_stack GTest::gtest_main)
add_test(NAME simulation COMMAND simulation_test)
