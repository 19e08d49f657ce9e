# Finds the CUDA toolkit, which is optional, and sets:
#   SPILLCAST_HAS_CUDA  its headers are there: the test double, the CUPTI collector and `record` can be built
#   SPILLCAST_HAS_NVCC  GPU code can be built too
option(SPILLCAST_CUDA "Build the CUDA device and `spillcast record` if the CUDA toolkit is found"
       ${PROJECT_IS_TOP_LEVEL})
set(SPILLCAST_CUDA_ARCHITECTURES "" CACHE STRING "GPU architectures; empty for sm_75 to sm_120, plus PTX")

set(SPILLCAST_HAS_CUDA OFF)
set(SPILLCAST_HAS_NVCC OFF)
set(left_out "spillcast: leaving out the CUDA device and `record`")
if(NOT SPILLCAST_CUDA)
  message(STATUS "${left_out}: SPILLCAST_CUDA is off")
  return()
endif()
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT TARGET CUDA::cublas)
  message(STATUS "${left_out}: no CUDA toolkit 12 or later with cuBLAS was found (set CUDAToolkit_ROOT)")
  return()
endif()
find_path(SPILLCAST_CUPTI_INCLUDE cupti_activity.h
          HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
find_library(SPILLCAST_CUPTI_LIBRARY cupti
             HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/lib64)
if(NOT SPILLCAST_CUPTI_INCLUDE OR NOT SPILLCAST_CUPTI_LIBRARY)
  message(STATUS "${left_out}: the CUDA toolkit in ${CUDAToolkit_LIBRARY_ROOT} lacks CUPTI")
  return()
endif()
set(SPILLCAST_HAS_CUDA ON)

# The toolkit's headers without its libraries.
add_library(spillcast_cuda_headers INTERFACE)
target_include_directories(spillcast_cuda_headers SYSTEM INTERFACE
                           "$<BUILD_INTERFACE:${CUDAToolkit_INCLUDE_DIRS};${SPILLCAST_CUPTI_INCLUDE}>")

if(SPILLCAST_SANITIZE OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "spillcast: building without nvcc, so CUDA code runs on the test double only")
  return()
endif()
# A toolkit refuses host compilers that are newer than itself, and `enable_language` would then stop the build.
set(host ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX})
list(TRANSFORM host PREPEND -ccbin=)
execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${host} -E -x cu /dev/null
                RESULT_VARIABLE refused OUTPUT_QUIET ERROR_QUIET)
if(refused)
  message(WARNING "spillcast: leaving out the CUDA device, since nvcc does not work with this C++ compiler. "
                  "Set CUDAHOSTCXX to an older one.")
  return()
endif()
set(SPILLCAST_HAS_NVCC ON)

set(CMAKE_CUDA_ARCHITECTURES ${SPILLCAST_CUDA_ARCHITECTURES})
if(NOT CMAKE_CUDA_ARCHITECTURES)
  # Machine code also runs on later cards of its generation; the PTX serves generations to come.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 86-real 89-real)
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 90-real 100-real 120)
  else()
    list(APPEND CMAKE_CUDA_ARCHITECTURES 90)
  endif()
endif()
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
# CMake 3.25.1 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)

set(nvcc_flags --expt-relaxed-constexpr -Xptxas=--warn-on-spills
               $<$<BOOL:${SPILLCAST_WERROR}>:--Werror=all-warnings>)
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_flags}>")
message(STATUS "spillcast: CUDA ${CUDAToolkit_VERSION}, for ${CMAKE_CUDA_ARCHITECTURES}")
