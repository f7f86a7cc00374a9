# The program as an operator meets it: settings, start and stop, access, metrics and outages.
add_executable(integration_tests
  access_test.cc
  certificates.cc
  client_test.cc
  fixture.cc
  lifecycle_test.cc
  load_test.cc
  maintenance_test.cc
  metrics_test.cc
  mysql_outage_test.cc
  random_requests_test.cc
  raw_calls.cc
  redis_login_test.cc
  settings_test.cc
  tls_test.cc)
inventoryd_test_target(integration_tests)
target_compile_definitions(integration_tests PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  PROJECT_VERSION="${PROJECT_VERSION}"
  HIREDIS_HAS_TLS=$<BOOL:${hiredis_ssl_FOUND}>)
target_link_libraries(integration_tests PRIVATE
  test_support inventory_client absl::cleanup absl::strings GTest::gmock GTest::gtest_main)
add_test(NAME integration COMMAND integration_tests --gtest_brief=1)
set_tests_properties(integration PROPERTIES TIMEOUT 900)
