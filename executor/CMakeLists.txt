find_package(simdjson 3 REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
spillcast_library(executor FOLDERS cpu devices probes run storage text USES spillcast_sim spillcast_kernels
                  PRIVATE_USES simdjson::simdjson ${PCRE2_LIBRARY} ${UTF8PROC_LIBRARY} ${CMAKE_DL_LIBS})

add_subdirectory(cuda)
