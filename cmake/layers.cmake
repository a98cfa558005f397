# Fails if a file includes what its folder may not use. Every build runs it.
#
#   cmake -DROOT=<the source tree> -P layers.cmake
cmake_minimum_required(VERSION 3.24)

# By folder, how the headers that it may include begin. It may also include its own.
set(folders analysis/trace analysis/formats analysis/hlo analysis/passes analysis/reports analysis/export
  storage service client client/cli)
set(analysis/trace "")
set(analysis/formats analysis/trace)
set(analysis/hlo ${analysis/formats} analysis/formats)
set(analysis/passes ${analysis/hlo} analysis/hlo)
set(analysis/reports ${analysis/passes} analysis/passes)
set(analysis/export analysis/trace)
set(storage analysis/trace rocksdb spdlog)
set(service analysis storage grpc httplib spdlog)
set(client grpc)
set(client/cli analysis storage/capture service client CLI)

# No other header is anyone's concern.
set(guarded "(analysis/|storage/|service/|client/|tests/|rocksdb|grpc|httplib|spdlog|CLI)")

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/analysis/* ${ROOT}/storage/* ${ROOT}/service/* ${ROOT}/client/*)
list(FILTER files INCLUDE REGEX "\\.(cc|h)$")
foreach(file IN LISTS files)
  # The last folder that holds it is the nearest.
  set(own "")
  foreach(folder IN LISTS folders)
    if(file MATCHES "^${folder}/")
      set(own ${folder})
    endif()
  endforeach()
  if(NOT own)
    message(SEND_ERROR "${file} is in no folder of cmake/layers.cmake; add its folder there")
    continue()
  endif()
  set(allowed ${own} ${${own}})
  list(JOIN allowed "|" allowed)
  file(STRINGS ${ROOT}/${file} includes REGEX "^#include [\"<](\\.\\.|${guarded})")
  foreach(line IN LISTS includes)
    if(NOT line MATCHES "^#include .(${allowed})" OR (own STREQUAL "client" AND line MATCHES "client/cli/"))
      message(SEND_ERROR "${file} has ${line}, which ${own} may not use; see cmake/layers.cmake")
    endif()
  endforeach()
endforeach()
