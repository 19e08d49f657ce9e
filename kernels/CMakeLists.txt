spillcast_library(kernels FOLDERS cpu USES spillcast_base Threads::Threads PRIVATE_USES hwy::hwy)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cuda/CMakeLists.txt)
  add_subdirectory(cuda)
endif()
