spillcast_library(traces USES spillcast_base PRIVATE_USES simdjson::simdjson SQLite3::SQLite3 ZLIB::ZLIB)
