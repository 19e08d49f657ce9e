find_package(hwy 1.0 REQUIRED)
find_package(Threads REQUIRED)
spillcast_library(kernels FOLDERS cpu USES spillcast_base Threads::Threads PRIVATE_USES hwy::hwy)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cuda/CMakeLists.txt)
  add_subdirectory(cuda)
endif()
