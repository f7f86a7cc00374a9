add_library(engine STATIC
  committer.cc engine.cc id_filter.cc job.cc lane.cc plan.cc redis_path.cc signals.cc
  stale_reader.cc failover/health.cc failover/monitor.cc failover/warden.cc units/bucket_hints.cc
  units/coordinator.cc units/move_plan.cc units/survey.cc)
inventoryd_target(engine)
target_link_libraries(engine PUBLIC store util spdlog::spdlog)
