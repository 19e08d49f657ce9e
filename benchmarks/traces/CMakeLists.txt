spillcast_benchmark(traces USES spillcast_api)
