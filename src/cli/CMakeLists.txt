find_package(fmt CONFIG REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_package(Iconv REQUIRED)

# Text, tables and stock files: all that needs no daemon.
add_library(cli_text STATIC
  cells.cc columns.cc conventions.cc records.cc stock_file.cc table.cc text.cc times.cc)
inventoryd_target(cli_text)
target_include_directories(cli_text SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(cli_text
  PRIVATE absl::time fmt::fmt Iconv::Iconv PkgConfig::utf8proc ${CSV_LIBRARY})

add_executable(inventoryctl
  admin.cc export.cc import.cc import_checks.cc import_report.cc lists.cc main.cc output.cc
  session.cc top.cc writes.cc)
inventoryd_target(inventoryctl)
target_compile_definitions(inventoryctl PRIVATE INVENTORYD_VERSION="${PROJECT_VERSION}")
# These wait on the daemon, so optimising them further would only lengthen the build.
target_compile_options(inventoryctl PRIVATE -O1)
target_link_libraries(inventoryctl PRIVATE
  cli_text inventory_client health_messages absl::strings CLI11::CLI11 fmt::fmt PkgConfig::xxhash)
