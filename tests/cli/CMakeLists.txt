add_executable(cli_text_test stock_file_test.cc text_test.cc)
inventoryd_test_target(cli_text_test)
target_link_libraries(cli_text_test PRIVATE cli_text GTest::gmock_main)
add_test(NAME cli_text COMMAND cli_text_test)

add_executable(cli_test commands_test.cc import_test.cc screen_test.cc)
target_link_libraries(cli_test PRIVATE GTest::gmock_main)
target_compile_definitions(cli_test PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_test(NAME cli COMMAND cli_test)

add_executable(inventoryctl_timing timing.cc)

foreach(target cli_test inventoryctl_timing)
  inventoryd_test_target(${target})
  target_link_libraries(${target} PRIVATE test_support)
  target_compile_definitions(${target} PRIVATE INVENTORYCTL="$<TARGET_FILE:inventoryctl>")
  add_dependencies(${target} inventoryctl)
endforeach()
