spillcast_test(sweep USES spillcast_api)
add_dependencies(sweep_test spillcast)
