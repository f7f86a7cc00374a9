find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_package(Iconv REQUIRED)
pkg_check_modules(workbooks REQUIRED IMPORTED_TARGET libzip expat)

# Text, tables and stock files: all that needs no daemon.
add_library(cli_text STATIC
  output/table.cc output/text.cc output/times.cc stock_file/cells.cc stock_file/columns.cc
  stock_file/conventions.cc stock_file/meaning.cc stock_file/number_formats.cc
  stock_file/order_file.cc stock_file/records.cc stock_file/rejects.cc stock_file/row_reader.cc
  stock_file/source.cc stock_file/stock_file.cc stock_file/titles.cc stock_file/workbook.cc
  stock_file/xml_archive.cc)
inventoryd_target(cli_text)
target_include_directories(cli_text SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(cli_text
  PUBLIC util
  PRIVATE absl::time Iconv::Iconv PkgConfig::utf8proc PkgConfig::workbooks ${CSV_LIBRARY})

add_executable(inventoryctl
  main.cc session.cc command_line/admin.cc command_line/catalog.cc command_line/command_line.cc
  command_line/files.cc command_line/goods.cc command_line/manual.cc command_line/orders.cc
  command_line/reports.cc commands/admin.cc commands/batch.cc commands/catalog.cc commands/export.cc
  commands/goods.cc commands/lists.cc commands/orders.cc commands/reports.cc commands/top.cc
  commands/transfers.cc commands/writes.cc
  import/checks.cc import/count_pass.cc import/import.cc import/import_id.cc
  import/left_out.cc import/orders.cc import/report.cc import/undo.cc output/output.cc)
inventoryd_target(inventoryctl)
target_compile_definitions(inventoryctl PRIVATE INVENTORYD_VERSION="${PROJECT_VERSION}")
# These wait on the daemon, so optimising them further would only lengthen the build.
target_compile_options(inventoryctl PRIVATE -O1)
target_link_libraries(inventoryctl PRIVATE
  cli_text inventory_client health_messages absl::strings absl::time CLI11::CLI11)

set(manuals ${PROJECT_BINARY_DIR}/inventoryctl.1 ${PROJECT_BINARY_DIR}/inventoryctl.bash)
add_custom_command(OUTPUT ${manuals}
  COMMAND inventoryctl manual > inventoryctl.1
  COMMAND inventoryctl completion > inventoryctl.bash
  DEPENDS inventoryctl
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_target(manuals ALL DEPENDS ${manuals})
