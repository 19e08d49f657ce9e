spillcast_test(traces USES spillcast_traces SQLite::SQLite3 ZLIB::ZLIB)
