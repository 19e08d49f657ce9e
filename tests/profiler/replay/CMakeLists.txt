spillcast_test(replay USES spillcast_api)
