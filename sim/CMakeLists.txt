find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
spillcast_library(sim USES spillcast_traces PRIVATE_USES ${PCRE2_LIBRARY})

file(GLOB catalogue CONFIGURE_DEPENDS catalogue/*.csv catalogue/*.toml catalogue/networks/*.toml catalogue/*.jsonl)
spillcast_embed(spillcast_sim catalogue_files ${catalogue})
