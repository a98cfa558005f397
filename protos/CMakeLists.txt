file(GLOB_RECURSE all_protos CONFIGURE_DEPENDS *.proto)
set(services hangar/v1/hangar outside/reflection_v1 outside/reflection_v1alpha)
file(GLOB_RECURSE messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.proto)
list(TRANSFORM messages REPLACE "\\.proto$" "")
# gRPC has the health service's code.
list(REMOVE_ITEM messages ${services} outside/health)

# Sets `sources` to the files that protoc makes of the named protos, with any further arguments.
function(generate names suffixes)
  foreach(name IN LISTS names)
    foreach(suffix IN LISTS suffixes)
      list(APPEND outputs ${CMAKE_CURRENT_BINARY_DIR}/${name}${suffix}.cc ${CMAKE_CURRENT_BINARY_DIR}/${name}${suffix}.h)
    endforeach()
  endforeach()
  list(TRANSFORM names APPEND .proto)
  add_custom_command(OUTPUT ${outputs} DEPENDS ${all_protos} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${PROTOC} --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${ARGN} ${names})
  set(sources ${outputs} PARENT_SCOPE)
endfunction()

generate("${messages}" .pb)
add_library(hangar_protos ${sources})
target_include_directories(hangar_protos SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(hangar_protos PUBLIC protobuf)

generate("${services}" ".pb;.grpc.pb" --grpc_out=${CMAKE_CURRENT_BINARY_DIR} --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN})
add_library(hangar_grpc_protos ${sources})
target_link_libraries(hangar_grpc_protos PUBLIC hangar_protos grpc)

# Generated code drops comments, so reflection serves these descriptors instead.
set(HANGAR_DESCRIPTORS ${CMAKE_CURRENT_BINARY_DIR}/api.binpb CACHE INTERNAL "")
add_custom_command(OUTPUT ${HANGAR_DESCRIPTORS} DEPENDS ${all_protos} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMAND ${PROTOC} --include_imports --include_source_info --descriptor_set_out=${HANGAR_DESCRIPTORS}
          hangar/v1/hangar.proto outside/health.proto outside/reflection_v1.proto)
add_custom_target(hangar_descriptors DEPENDS ${HANGAR_DESCRIPTORS})

