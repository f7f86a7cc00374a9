add_library(mysql_store STATIC
  open.cc rows.cc tables.cc client/connection.cc client/pool.cc client/upsert.cc
  flush/early_holds.cc flush/flow_log.cc flush/flush_lock.cc flush/record_writer.cc
  flush/table_writer.cc journal/journal.cc primary/durability.cc primary/follower.cc
  primary/members.cc primary/scout.cc primary/server_checks.cc primary/terms.cc query/audit.cc
  query/flow_queries.cc query/reports.cc upgrade/migrate.cc)
inventoryd_target(mysql_store)
inventoryd_embed(mysql_store kMigration1 ${PROJECT_SOURCE_DIR}/scripts/sql/001_initial.sql)
inventoryd_embed(mysql_store kMigration2 ${PROJECT_SOURCE_DIR}/scripts/sql/002_hold_checkpoint.sql)
inventoryd_embed(mysql_store kMigration3 ${PROJECT_SOURCE_DIR}/scripts/sql/003_terms.sql)
target_link_libraries(mysql_store
  PUBLIC store util PRIVATE absl::cleanup absl::node_hash_map absl::strings PkgConfig::mysqlclient)
