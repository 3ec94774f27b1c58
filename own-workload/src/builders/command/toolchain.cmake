# CMake reads this through CMAKE_TOOLCHAIN_FILE. It takes the compilers from CC and CXX by itself.
set(CMAKE_AR "$ENV{AR}" CACHE FILEPATH "")
set(CMAKE_RANLIB "$ENV{RANLIB}" CACHE FILEPATH "")
# Only the one output file is kept, so it must not need a library of the project's beside it.
set(BUILD_SHARED_LIBS OFF CACHE BOOL "")
# Zig's linker does not take the flag with which CMake asks for these.
set(CMAKE_LINK_DEPENDS_USE_LINKER OFF)
if("$ENV{WASMGAP_TARGET}" STREQUAL "wasm")
  set(CMAKE_SYSTEM_NAME Generic)
  set(CMAKE_SYSTEM_PROCESSOR wasm32)
  set(WASI ON)
endif()
