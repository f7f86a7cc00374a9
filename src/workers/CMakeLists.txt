add_library(workers STATIC
  flusher.cc promised.cc reconciler.cc sweeper.cc)
inventoryd_target(workers)
target_link_libraries(workers PUBLIC engine)
