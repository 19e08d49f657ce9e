find_package(ZLIB REQUIRED)
spillcast_test(traces USES spillcast_traces ZLIB::ZLIB)
