add_library(engine STATIC
  call.cc committer.cc engine.cc id_filter.cc lane.cc mysql_path.cc path.cc queue.cc recent_stock.cc
  redis_path.cc signals.cc stale_reader.cc unit.cc failover/health.cc failover/monitor.cc
  failover/warden.cc units/bucket_hints.cc units/coordinator.cc units/move_plan.cc units/survey.cc
  units/units.cc)
inventoryd_target(engine)
target_link_libraries(engine PUBLIC store util spdlog::spdlog PRIVATE absl::cleanup)
