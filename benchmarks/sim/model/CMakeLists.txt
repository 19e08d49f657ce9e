spillcast_benchmark(model USES spillcast_sim)
