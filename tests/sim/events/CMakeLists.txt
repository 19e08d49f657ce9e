find_library(SIMGRID_LIBRARY simgrid REQUIRED)
spillcast_test(events USES spillcast_sim ${SIMGRID_LIBRARY})
