spillcast_test(planner USES spillcast_sim)
