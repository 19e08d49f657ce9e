spillcast_test(storage USES spillcast_executor)
