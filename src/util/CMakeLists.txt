add_library(util STATIC periodic.cc sockets.cc)
inventoryd_target(util)
target_link_libraries(util PUBLIC Threads::Threads)
