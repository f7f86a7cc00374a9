add_executable(engine_test
  concurrency_test.cc format_test.cc members_test.cc parts_test.cc primary_rules_test.cc rig.cc
  rules_test.cc)
inventoryd_test_target(engine_test)
inventoryd_embed(engine_test kSchema1 ${PROJECT_SOURCE_DIR}/scripts/sql/001_initial.sql)
inventoryd_embed(engine_test kRows1 ${CMAKE_CURRENT_SOURCE_DIR}/stored_version_1.sql)
target_link_libraries(engine_test
  PRIVATE absl::node_hash_map absl::strings workers mysql_store redis_store test_stack
          GTest::gmock GTest::gtest_main)
add_test(NAME engine COMMAND engine_test)
