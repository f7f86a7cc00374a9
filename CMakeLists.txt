cmake_minimum_required(VERSION 4.4)
project(inventoryd VERSION 0.1.1 LANGUAGES C CXX)

option(INVENTORYD_TESTS "Build the tests and the benchmark" ON)
option(INVENTORYD_WERROR "Treat warnings as errors" OFF)
set(INVENTORYD_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(proto)
add_subdirectory(src)
add_subdirectory(packaging)

if(INVENTORYD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
