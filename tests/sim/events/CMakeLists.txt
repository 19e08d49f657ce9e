spillcast_test(events USES spillcast_sim)
