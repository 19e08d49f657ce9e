spillcast_test(scenario USES spillcast_sim)
