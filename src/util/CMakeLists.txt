pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

add_library(util STATIC periodic.cc sockets.cc unicode.cc)
inventoryd_target(util)
target_link_libraries(util PUBLIC Threads::Threads PRIVATE PkgConfig::utf8proc)
