add_library(mysql_store STATIC
  audit.cc connection.cc early_holds.cc flow_log.cc flow_queries.cc flush_lock.cc journal.cc
  migrate.cc open.cc pool.cc record_writer.cc reports.cc rows.cc table_writer.cc tables.cc upsert.cc
  primary/durability.cc primary/follower.cc primary/members.cc primary/scout.cc
  primary/server_checks.cc primary/terms.cc)
inventoryd_target(mysql_store)
inventoryd_embed(mysql_store kMigration1 ${PROJECT_SOURCE_DIR}/scripts/sql/001_initial.sql)
inventoryd_embed(mysql_store kMigration2 ${PROJECT_SOURCE_DIR}/scripts/sql/002_hold_checkpoint.sql)
inventoryd_embed(mysql_store kMigration3 ${PROJECT_SOURCE_DIR}/scripts/sql/003_terms.sql)
target_link_libraries(mysql_store
  PUBLIC store util PRIVATE absl::cleanup absl::node_hash_map absl::strings PkgConfig::mysqlclient)
