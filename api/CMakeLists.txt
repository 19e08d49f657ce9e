spillcast_library(api USES spillcast_traces PRIVATE_USES spillcast_sim spillcast_recording
                  $<TARGET_NAME_IF_EXISTS:spillcast_profiler> $<TARGET_NAME_IF_EXISTS:spillcast_executor>)

# Built and loaded by scripts/fit_engines.py.
add_library(engine_fit MODULE EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/scripts/engine_fit/bridge.cpp)
target_link_libraries(engine_fit PRIVATE spillcast_api spillcast_profiler)
