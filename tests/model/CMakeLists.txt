add_executable(model_test
  filling.cc generator.cc generator_orders.cc generator_transfers.cc kits_test.cc model.cc
  model_catalog.cc model_counts.cc model_fulfilment.cc model_orders.cc model_stock.cc model_test.cc
  model_transfers.cc)
inventoryd_test_target(model_test)
target_link_libraries(model_test PRIVATE test_stack absl::time GTest::gtest_main)
add_test(NAME model COMMAND model_test)
