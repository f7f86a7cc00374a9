add_library(mysql_store STATIC
  audit.cc connection.cc early_holds.cc flow_log.cc flush_lock.cc journal.cc record_writer.cc
  reports.cc rows.cc setup.cc table_writer.cc tables.cc upsert.cc)
inventoryd_target(mysql_store)
inventoryd_embed(mysql_store kMigration1 ${PROJECT_SOURCE_DIR}/scripts/sql/001_initial.sql)
inventoryd_embed(mysql_store kMigration2 ${PROJECT_SOURCE_DIR}/scripts/sql/002_hold_checkpoint.sql)
target_link_libraries(mysql_store
  PUBLIC store PRIVATE absl::node_hash_map absl::strings PkgConfig::mysqlclient)
