spillcast_test(model USES spillcast_sim)
