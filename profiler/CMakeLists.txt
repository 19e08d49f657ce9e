spillcast_library(profiler USES spillcast_sim)
