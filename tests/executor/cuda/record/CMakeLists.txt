if(SPILLCAST_HAS_CUDA)
  add_executable(stand_in_program stand_in/program.cpp)
  target_link_libraries(stand_in_program PRIVATE spillcast_kernels_cuda_doubled ${CMAKE_DL_LIBS})
  set_target_properties(stand_in_program PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

  spillcast_test(record FOLDERS checks USES spillcast_recording)
  add_dependencies(record_test spillcast spillcast_record spillcast_cupti_double stand_in_program)
endif()
