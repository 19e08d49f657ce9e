find_package(simdjson 3 REQUIRED)
find_package(ZLIB REQUIRED)
spillcast_library(traces USES spillcast_base PRIVATE_USES simdjson::simdjson ZLIB::ZLIB)
