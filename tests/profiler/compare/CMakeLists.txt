spillcast_test(compare USES spillcast_api)
