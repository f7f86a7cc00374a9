# Each folder is one target; a layer links only those listed before it.
add_subdirectory(domain)
add_subdirectory(store)
add_subdirectory(redis)
add_subdirectory(mysql)
add_subdirectory(engine)
add_subdirectory(workers)
add_subdirectory(client)
add_subdirectory(cli)
