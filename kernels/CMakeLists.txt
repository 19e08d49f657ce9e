spillcast_library(kernels FOLDERS cpu USES spillcast_base Threads::Threads PRIVATE_USES hwy::hwy)
# Highway includes a file again for each instruction set.
set_target_properties(spillcast_kernels PROPERTIES UNITY_BUILD OFF)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cuda/CMakeLists.txt)
  add_subdirectory(cuda)
endif()
