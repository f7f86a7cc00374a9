find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Protobuf 22 and later must be found through its own package file; Debian's 3.21 has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
find_package(gRPC CONFIG REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)

pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(hiredis_ssl QUIET IMPORTED_TARGET hiredis_ssl)
pkg_search_module(mysqlclient REQUIRED IMPORTED_TARGET mysqlclient libmariadb)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
