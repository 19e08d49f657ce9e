# tests/cuda_double builds the same sources for the host.
if(SPILLCAST_HAS_NVCC)
  spillcast_library(kernels_cuda USES spillcast_base CUDA::cudart CUDA::cublas)
  file(GLOB kernels CONFIGURE_DEPENDS *.cu)
  target_sources(spillcast_kernels_cuda PRIVATE ${kernels})
endif()
