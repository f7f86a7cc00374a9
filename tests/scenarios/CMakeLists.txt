add_executable(scenario_test
  shop.cc shorthand.cc
  after_payment_test.cc allocation_test.cc chain_test.cc counts_test.cc expiry_test.cc
  failures_test.cc feeds_test.cc flows_test.cc kits_test.cc limits_test.cc lists_test.cc mistakes_test.cc
  orders_test.cc partial_fills_test.cc policies_test.cc pre_orders_test.cc reconcile_test.cc
  repeats_test.cc sale_terms_test.cc transfers_test.cc units_test.cc warehouse_test.cc)
inventoryd_test_target(scenario_test)
target_link_libraries(scenario_test PRIVATE test_stack absl::strings absl::time GTest::gtest_main)

foreach(path redis mysql units)
  add_test(NAME scenarios_${path} COMMAND scenario_test --gtest_filter=*/${path})
endforeach()
add_test(NAME scenarios_cluster COMMAND scenario_test --gtest_filter=-*/*)
