spillcast_benchmark(predict USES spillcast_api)
