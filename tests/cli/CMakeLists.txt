pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

add_library(workbook_writer STATIC workbook_writer.cc)
inventoryd_test_target(workbook_writer)
target_link_libraries(workbook_writer PRIVATE PkgConfig::zip)

add_executable(cli_text_test order_file_test.cc stock_file_test.cc text_test.cc workbook_test.cc)
inventoryd_test_target(cli_text_test)
target_link_libraries(cli_text_test PRIVATE cli_text workbook_writer GTest::gmock_main)
add_test(NAME cli_text COMMAND cli_text_test)

add_executable(cli_test
  commands_test.cc every_rpc_test.cc import_test.cc moving_in_test.cc nightly_test.cc screen_test.cc
  staff_test.cc)
target_link_libraries(cli_test PRIVATE GTest::gmock_main)
target_compile_definitions(cli_test PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_test(NAME cli COMMAND cli_test)

add_executable(inventoryctl_timing timing.cc)

foreach(target cli_test inventoryctl_timing)
  inventoryd_test_target(${target})
  target_link_libraries(${target} PRIVATE test_support workbook_writer absl::strings)
  target_compile_definitions(${target} PRIVATE INVENTORYCTL="$<TARGET_FILE:inventoryctl>")
  add_dependencies(${target} inventoryctl)
endforeach()
