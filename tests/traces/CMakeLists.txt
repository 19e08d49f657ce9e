find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
spillcast_test(traces USES spillcast_traces SQLite::SQLite3 ZLIB::ZLIB)
