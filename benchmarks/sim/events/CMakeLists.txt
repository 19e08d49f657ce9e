find_library(SIMGRID_LIBRARY simgrid REQUIRED)
spillcast_benchmark(events USES spillcast_sim ${SIMGRID_LIBRARY})
target_sources(events_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/tests/sim/events/random_graph.cpp
                                        ${PROJECT_SOURCE_DIR}/tests/sim/events/simgrid_oracle.cpp)
