set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

set(api_names admin catalog flows inventory orders refusal stock transfers)
list(TRANSFORM api_names PREPEND inventory/v1/)
list(TRANSFORM api_names APPEND .proto OUTPUT_VARIABLE api_files)

# A library of the code that protoc generates for the named files: `kind` is cpp or grpc.
function(proto_library target kind)
  set(suffix pb)
  if(kind STREQUAL grpc)
    set(suffix grpc.pb)
    set(plugin --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>)
  endif()
  list(TRANSFORM ARGN APPEND .proto OUTPUT_VARIABLE files)
  foreach(name ${ARGN})
    list(APPEND sources ${generated}/${name}.${suffix}.cc ${generated}/${name}.${suffix}.h)
  endforeach()
  add_custom_command(OUTPUT ${sources}
    COMMAND protobuf::protoc -I . ${plugin} --${kind}_out=${generated} ${files}
    DEPENDS ${files} ${api_files}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  add_library(${target} STATIC ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${generated}>)
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf)
endfunction()

proto_library(api_messages cpp ${api_names})
proto_library(health_messages cpp grpc/health/v1/health)
proto_library(store_messages cpp inventory/store/v1/format2 inventory/store/v1/store)
target_link_libraries(store_messages PUBLIC api_messages)

# Stubs are for clients; the daemon serves from the descriptors.
proto_library(api_stubs grpc inventory/v1/inventory)
target_link_libraries(api_stubs PUBLIC api_messages gRPC::grpc++)
target_compile_options(api_stubs PRIVATE -O1)
