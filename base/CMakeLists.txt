spillcast_library(base USES fmt::fmt PRIVATE_USES nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
                  Threads::Threads ${CMAKE_DL_LIBS})
