spillcast_test(engines USES spillcast_sim)
