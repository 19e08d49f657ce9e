if(NOT SPILLCAST_HAS_CUDA)
  return()
endif()
spillcast_test(cuda_kernels USES spillcast_kernels spillcast_kernels_cuda_doubled)

# The same tests on a real GPU. As one test, since a process pays for loading cuBLAS.
if(SPILLCAST_HAS_NVCC)
  spillcast_sources(sources)
  add_executable(gpu_kernels_test ${sources})
  target_link_libraries(gpu_kernels_test PRIVATE spillcast_test_support spillcast_kernels spillcast_kernels_cuda)
  set_target_properties(gpu_kernels_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME gpu_kernels COMMAND gpu_kernels_test)
  set_tests_properties(gpu_kernels PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "PASSED  . 0 tests")
endif()
