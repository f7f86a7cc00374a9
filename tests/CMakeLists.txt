find_package(GTest CONFIG REQUIRED)

# Tests wait on servers, so optimising them would only lengthen the build.
function(inventoryd_test_target target)
  inventoryd_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_options(${target} PRIVATE -O0)
endfunction()

# It runs before a sanitizer has started, or in a program that has none.
function(inventoryd_preloaded_library target source)
  add_library(${target} MODULE ${source})
  inventoryd_target(${target})
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
endfunction()

add_subdirectory(support)
add_subdirectory(engine)
add_subdirectory(scenarios)
add_subdirectory(model)
add_subdirectory(simulation)
add_subdirectory(faults)
add_subdirectory(cli)
add_subdirectory(integration)
add_subdirectory(bench)
add_subdirectory(packaging)
