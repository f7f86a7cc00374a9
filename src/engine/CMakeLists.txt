add_library(engine STATIC
  bucket_hints.cc committer.cc coordinator.cc engine.cc health.cc id_filter.cc job.cc lane.cc monitor.cc
  move_plan.cc plan.cc redis_path.cc signals.cc stale_reader.cc survey.cc warden.cc)
inventoryd_target(engine)
target_link_libraries(engine PUBLIC store util spdlog::spdlog)
