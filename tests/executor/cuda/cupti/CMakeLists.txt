if(SPILLCAST_HAS_CUDA)
  spillcast_test(cupti USES spillcast_cupti spillcast_cupti_records spillcast_recording spillcast_cuda_double)
  add_dependencies(cupti_test spillcast_cupti_double)
endif()
