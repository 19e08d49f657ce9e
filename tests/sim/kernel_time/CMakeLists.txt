spillcast_test(kernel_time USES spillcast_sim)
