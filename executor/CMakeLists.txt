spillcast_library(executor FOLDERS cpu devices probes run samples storage text USES spillcast_sim spillcast_kernels
                  PRIVATE_USES simdjson::simdjson spillcast_pcre2 spillcast_utf8proc ${CMAKE_DL_LIBS})

add_subdirectory(cuda)
