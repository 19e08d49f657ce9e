if(NOT SPILLCAST_HAS_CUDA)
  return()
endif()
find_package(Boost 1.74 REQUIRED COMPONENTS context)
find_package(Threads REQUIRED)

# Shared, so that a test and the plugin that it loads see one pretended GPU. Its threads never end, so it
# must not be unloaded.
spillcast_sources(sources runtime)
add_library(spillcast_cuda_double SHARED ${sources})
target_include_directories(spillcast_cuda_double PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(spillcast_cuda_double PUBLIC spillcast_cuda_headers
                      PRIVATE Boost::context Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(spillcast_cuda_double PRIVATE -O2)
target_link_options(spillcast_cuda_double PRIVATE LINKER:-z,nodelete)
set_target_properties(spillcast_cuda_double PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
# ThreadSanitizer cannot follow frames that never return. The product's bounds are checked before it runs.
set_source_files_properties(runtime/fiber.cpp runtime/grid.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
set_source_files_properties(runtime/gemm.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=address,undefined)

# spillcast_host_kernels(TARGET FILE...): compiles .cu files into TARGET as host C++.
# A misaligned vector load stops the program, as it would stop a GPU.
function(spillcast_host_kernels target)
  set(flags -O2 -fno-strict-aliasing -fsanitize=alignment -Wno-unknown-pragmas
            -include ${PROJECT_SOURCE_DIR}/tests/cuda_double/device_code.hpp)
  if(NOT SPILLCAST_SANITIZE MATCHES undefined)
    list(APPEND flags -fsanitize-undefined-trap-on-error)
  endif()
  target_sources(${target} PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "${flags}")
endfunction()

spillcast_library(kernels_cuda_doubled FOLDERS ${PROJECT_SOURCE_DIR}/kernels/cuda
                  USES spillcast_base spillcast_cuda_double)
file(GLOB kernels CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu)
spillcast_host_kernels(spillcast_kernels_cuda_doubled ${kernels})

# Loaded in place of CUPTI when SPILLCAST_CUPTI names it.
add_library(spillcast_cupti_records STATIC cupti/records.cpp)
target_include_directories(spillcast_cupti_records PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(spillcast_cupti_records PUBLIC spillcast_cuda_headers ${SPILLCAST_CUPTI_LIBRARY})
add_library(spillcast_cupti_double MODULE cupti/tracing.cpp)
target_link_libraries(spillcast_cupti_double PRIVATE spillcast_cupti_records spillcast_cuda_double)
set_target_properties(spillcast_cupti_double PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

spillcast_test(cuda_double FOLDERS checks USES spillcast_kernels_cuda_doubled)
spillcast_host_kernels(cuda_double_test checks/faulty_kernels_test.cu)
