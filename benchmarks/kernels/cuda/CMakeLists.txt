if(SPILLCAST_HAS_NVCC)
  spillcast_benchmark(cuda_kernels USES spillcast_kernels_cuda)
endif()
