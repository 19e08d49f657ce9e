spillcast_library(profiler USES spillcast_sim)

# Built and loaded by scripts/fit_kernels.py.
add_library(kernel_fit MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/scripts/kernel_fit/bridge.cpp)
target_link_libraries(kernel_fit PRIVATE spillcast_profiler)
