spillcast_library(traces USES spillcast_base)
