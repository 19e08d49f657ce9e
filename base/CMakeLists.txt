find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
spillcast_library(base USES fmt::fmt PRIVATE_USES nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
