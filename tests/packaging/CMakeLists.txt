# An outside project could not link a client that was built with a sanitizer.
if(NOT INVENTORYD_SANITIZE)
  add_test(NAME packaging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(packaging PROPERTIES TIMEOUT 300)
endif()

# Never built here: it gives clang-tidy and editors the example's compile command.
add_library(checkout_example OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/cpp/checkout.cc)
inventoryd_target(checkout_example)
set_target_properties(checkout_example PROPERTIES UNITY_BUILD OFF)
target_link_libraries(checkout_example PRIVATE inventory_client)
