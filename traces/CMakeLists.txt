find_package(simdjson 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
spillcast_library(traces USES spillcast_base PRIVATE_USES simdjson::simdjson SQLite::SQLite3 ZLIB::ZLIB)
