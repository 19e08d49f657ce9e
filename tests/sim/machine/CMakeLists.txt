spillcast_test(machine USES spillcast_sim)
