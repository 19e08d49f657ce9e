cmake_minimum_required(VERSION 3.25)
project(spillcast VERSION 0.1.0 LANGUAGES CXX)

option(SPILLCAST_TESTS "Build the tests" OFF)
option(SPILLCAST_BENCHMARKS "Build the benchmarks" OFF)
option(SPILLCAST_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})
set(SPILLCAST_SANITIZE "" CACHE STRING "Sanitizers to build with, as given to -fsanitize=")

include(cmake/targets.cmake)
include(cmake/embed.cmake)

foreach(folder base traces sim kernels executor profiler api cli gui examples)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(SPILLCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(SPILLCAST_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
