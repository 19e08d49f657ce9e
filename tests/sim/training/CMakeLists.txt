spillcast_test(training USES spillcast_sim)
target_sources(training_test PRIVATE ../schedule/situations.cpp)
