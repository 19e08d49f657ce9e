spillcast_test(cli USES spillcast_api spillcast_text)
add_dependencies(cli_test spillcast stream_file)
