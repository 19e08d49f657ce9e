spillcast_test(schedule USES spillcast_sim)
