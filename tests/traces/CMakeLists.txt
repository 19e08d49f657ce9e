spillcast_test(traces USES spillcast_traces SQLite3::SQLite3 ZLIB::ZLIB)
