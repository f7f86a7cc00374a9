# `cmake --install` installs both components; `cpack` makes a .deb of each.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(config ${PROJECT_SOURCE_DIR}/config)
set(data ${CMAKE_INSTALL_DATADIR}/inventoryd)

install(TARGETS inventoryd inventoryctl COMPONENT daemon)
install(FILES ${PROJECT_BINARY_DIR}/inventoryctl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
  COMPONENT daemon)
install(FILES ${PROJECT_BINARY_DIR}/inventoryctl.bash RENAME inventoryctl
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT daemon)
install(FILES ${config}/inventoryd.service DESTINATION lib/systemd/system COMPONENT daemon)
install(FILES ${config}/inventoryd.toml ${config}/alerts.yml
  ${config}/grafana-dashboard.json ${config}/grpc-service-config.json
  DESTINATION ${data} COMPONENT daemon)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto/inventory/v1
  DESTINATION ${data}/proto/inventory COMPONENT daemon)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC COMPONENT daemon)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC COMPONENT daemon)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/inventoryd)
install(TARGETS inventory_client api_stubs api_messages EXPORT inventorydTargets
  ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/inventoryd COMPONENT client
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/client/inventoryd TYPE INCLUDE COMPONENT client)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/inventory/v1
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/inventory COMPONENT client FILES_MATCHING PATTERN *.h)
install(EXPORT inventorydTargets NAMESPACE inventoryd:: DESTINATION ${package_folder}
  COMPONENT client)
write_basic_package_version_file(inventorydConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES inventorydConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/inventorydConfigVersion.cmake
  DESTINATION ${package_folder} COMPONENT client)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The inventoryd project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Inventory reservations over gRPC, on Redis and MySQL")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_DAEMON_PACKAGE_NAME inventoryd)
set(CPACK_DEBIAN_DAEMON_DESCRIPTION "The daemon, its systemd unit and inventoryctl.")
set(CPACK_DEBIAN_DAEMON_PACKAGE_SECTION database)
set(CPACK_DEBIAN_DAEMON_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_DAEMON_PACKAGE_DEPENDS "passwd, tzdata")
set(CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)

set(CPACK_DEBIAN_CLIENT_PACKAGE_NAME libinventoryd-dev)
set(CPACK_DEBIAN_CLIENT_DESCRIPTION "The C++ client and its CMake package.")
set(CPACK_DEBIAN_CLIENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_CLIENT_PACKAGE_DEPENDS
  "libgrpc++-dev, libprotobuf-dev, protobuf-compiler, protobuf-compiler-grpc")
include(CPack)
