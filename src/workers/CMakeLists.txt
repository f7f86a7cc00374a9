add_library(workers STATIC expirer.cc flusher.cc promised.cc reconciler.cc)
inventoryd_target(workers)
target_link_libraries(workers PUBLIC engine)
