spillcast_test(network USES spillcast_api spillcast_sim)
