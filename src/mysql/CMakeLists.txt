add_library(mysql_store STATIC
  deadlines.cc open.cc tables.cc client/connection.cc client/parameters.cc client/pool.cc client/upsert.cc
  flush/backlog.cc flush/counter_writer.cc flush/flow_writer.cc flush/flush.cc flush/flush_lock.cc
  flush/level_numbers.cc flush/record_writer.cc flush/reservation_writer.cc flush/side_writer.cc
  flush/table_writer.cc journal/journal.cc primary/durability.cc primary/follower.cc
  primary/members.cc primary/scout.cc primary/server_checks.cc primary/terms.cc query/archive.cc
  query/audit.cc query/brief_list.cc query/history.cc query/sales_list.cc query/past_levels.cc
  query/flow_lists.cc query/flow_log.cc query/flow_search.cc query/record_lists.cc
  query/reports.cc query/stock_lists.cc rows/by_keys.cc rows/flow_row.cc rows/known_rows.cc rows/layout.cc
  rows/reservation_row.cc upgrade/backfill.cc upgrade/migrate.cc upgrade/old_journal.cc
  upgrade/old_skus.cc)
inventoryd_target(mysql_store)
inventoryd_embed(mysql_store kMigration1 ${PROJECT_SOURCE_DIR}/scripts/sql/001_initial.sql)
inventoryd_embed(mysql_store kMigration2 ${PROJECT_SOURCE_DIR}/scripts/sql/002_hold_checkpoint.sql)
inventoryd_embed(mysql_store kAdditions3 ${PROJECT_SOURCE_DIR}/scripts/sql/003_additions.sql)
inventoryd_embed(mysql_store kLockOut3 ${PROJECT_SOURCE_DIR}/scripts/sql/003_lock_out.sql)
target_link_libraries(mysql_store
  PUBLIC store util
  PRIVATE absl::cleanup absl::node_hash_map absl::strings PkgConfig::mysqlclient spdlog::spdlog ZLIB::ZLIB)
