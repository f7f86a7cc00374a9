# The program as an operator meets it: settings, start and stop, access, metrics and outages.
add_executable(integration_tests
  access_test.cc
  bounds_test.cc
  certificates.cc
  client_test.cc
  connections_test.cc
  failover_test.cc
  fixture.cc
  lifecycle_test.cc
  load_test.cc
  maintenance_test.cc
  metrics_test.cc
  mysql_health_test.cc
  mysql_outage_test.cc
  probes_test.cc
  random_requests_test.cc
  raw_calls.cc
  redis_login_test.cc
  restore_test.cc
  settings_test.cc
  tls_test.cc
  upgrade_test.cc)
inventoryd_test_target(integration_tests)
target_compile_definitions(integration_tests PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  INVENTORYCTL="$<TARGET_FILE:inventoryctl>"
  PROJECT_VERSION="${PROJECT_VERSION}"
  HIREDIS_HAS_TLS=$<BOOL:${hiredis_ssl_FOUND}>)
target_link_libraries(integration_tests PRIVATE
  test_support inventory_client absl::cleanup absl::strings GTest::gmock GTest::gtest_main)
add_dependencies(integration_tests inventoryctl)

# In two halves, since most of their time is spent waiting.
set(slow_suites Failover.*:MysqlHealth.*:Connections.*)
add_test(NAME integration COMMAND integration_tests --gtest_brief=1 --gtest_filter=-${slow_suites})
add_test(NAME integration_outages
  COMMAND integration_tests --gtest_brief=1 --gtest_filter=${slow_suites})
set_tests_properties(integration integration_outages PROPERTIES TIMEOUT 900)
