# Builds PROGRAM (wamrc or iwasm) from our front end and the cores in WAMR_ROOT_DIR.
# With INTERPRET, iwasm interprets modules. Without it, iwasm runs what wamrc compiled.
cmake_minimum_required(VERSION 3.20)
project(front_end C CXX ASM)

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_STANDARD 17)
set(WAMR_BUILD_PLATFORM linux)
string(TOUPPER ${CMAKE_SYSTEM_PROCESSOR} WAMR_BUILD_TARGET)

# Compiled code has no use for the fast interpreter.
set(WAMR_BUILD_FAST_INTERP 0)
foreach(feature AOT BULK_MEMORY REF_TYPES TAIL_CALL EXTENDED_CONST_EXPR)
  set(WAMR_BUILD_${feature} 1)
endforeach()

if(PROGRAM STREQUAL "wamrc")
  # Nearly all of its time is spent in LLVM's library, so its own code needs little optimisation.
  set(CMAKE_C_FLAGS_RELEASE "-O1 -DNDEBUG")
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
  find_package(LLVM REQUIRED CONFIG)
  include_directories(${LLVM_INCLUDE_DIRS})
  # The compiler needs the interpreter's loader. WAMR's scripts refuse that together with their SIMD switch.
  add_compile_definitions(WASM_ENABLE_WAMR_COMPILER=1 WASM_ENABLE_SIMD=1)
  set(WAMR_BUILD_INTERP 1)
  set(WAMR_DISABLE_HW_BOUND_CHECK 1)
  set(IWASM_DIR ${WAMR_ROOT_DIR}/core/iwasm)
  include(${IWASM_DIR}/compilation/iwasm_compl.cmake)
  foreach(feature GC SHARED_MEMORY THREAD_MGR MEMORY64)
    set(WAMR_BUILD_${feature} 1)
  endforeach()
  set(libraries LLVM)
elseif(INTERPRET)
  set(WAMR_BUILD_AOT 0)
  foreach(feature INTERP FAST_INTERP LIBC_WASI SIMD)
    set(WAMR_BUILD_${feature} 1)
  endforeach()
  set(FETCHCONTENT_FULLY_DISCONNECTED ON CACHE BOOL "" FORCE)
else()
  # Without an interpreter, a module that was not compiled is an error, never a slow row.
  set(WAMR_BUILD_INTERP 0)
  set(WAMR_BUILD_LIBC_WASI 1)
  set(WAMR_BUILD_SIMD 1)
endif()

include(${WAMR_ROOT_DIR}/build-scripts/runtime_lib.cmake)
include(${SHARED_DIR}/utils/uncommon/shared_uncommon.cmake)
add_executable(${PROGRAM} ${PROGRAM}.c ${WAMR_RUNTIME_LIB_SOURCE} ${UNCOMMON_SHARED_SOURCE})
target_link_libraries(${PROGRAM} ${libraries} m dl pthread)
