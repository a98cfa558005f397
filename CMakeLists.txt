cmake_minimum_required(VERSION 3.24)
project(Hangar VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

option(HANGAR_TESTS "Build the unit tests" OFF)
option(HANGAR_STATIC "Link gRPC, protobuf, Abseil and RocksDB statically, so that commands start faster" ON)

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Sums of a file's own numbers may overflow, which must not be undefined.
# The last four warnings are false alarms of GCC 12 inside the standard library.
add_compile_options(-fwrapv -Wall -Wextra -Wno-missing-field-initializers -Wno-restrict -Wno-array-bounds -Wno-stringop-overflow -Wno-maybe-uninitialized)
include_directories(${PROJECT_SOURCE_DIR})
include(cmake/dependencies.cmake)

add_subdirectory(protos)
add_subdirectory(analysis)
add_subdirectory(storage)
add_subdirectory(service)
add_subdirectory(client)
add_subdirectory(deploy)

add_custom_target(hangar_layers
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/layers.cmake
  COMMENT "Checking what each folder includes")
add_dependencies(hangar hangar_layers)
if(HANGAR_TESTS)
  add_subdirectory(tests/fuzz)
  add_subdirectory(tests/unit)
endif()
