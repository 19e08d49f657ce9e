spillcast_library(sim USES spillcast_traces PRIVATE_USES spillcast_pcre2)

file(GLOB catalogue CONFIGURE_DEPENDS catalogue/*.csv catalogue/*.toml catalogue/networks/*.toml catalogue/*.jsonl)
spillcast_embed(spillcast_sim catalogue_files ${catalogue})
