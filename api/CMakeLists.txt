spillcast_library(api USES spillcast_traces PRIVATE_USES spillcast_sim spillcast_recording
                  $<TARGET_NAME_IF_EXISTS:spillcast_profiler> $<TARGET_NAME_IF_EXISTS:spillcast_executor>)
