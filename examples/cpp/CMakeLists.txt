# A project of its own, built against an installed inventoryd. See docs/clients.md.
cmake_minimum_required(VERSION 4.4)
project(checkout LANGUAGES C CXX)

find_package(inventoryd 0.1 REQUIRED)

add_executable(checkout checkout.cc)
target_link_libraries(checkout PRIVATE inventoryd::client)
