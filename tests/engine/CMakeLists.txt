add_executable(engine_test concurrency_test.cc parts_test.cc rig.cc rules_test.cc)
inventoryd_test_target(engine_test)
target_link_libraries(engine_test
  PRIVATE workers mysql_store redis_store test_stack GTest::gtest_main)
add_test(NAME engine COMMAND engine_test)
