spillcast_test(base)
