find_path(PROTOZERO_HEADERS protozero/pbf_reader.hpp REQUIRED)
spillcast_library(sim USES spillcast_traces PRIVATE_USES spillcast_pcre2)
target_include_directories(spillcast_sim SYSTEM PRIVATE ${PROTOZERO_HEADERS})

file(GLOB catalogue CONFIGURE_DEPENDS catalogue/*.csv catalogue/*.toml catalogue/networks/*.toml catalogue/*.jsonl)
spillcast_embed(spillcast_sim catalogue_files ${catalogue})
