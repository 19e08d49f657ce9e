spillcast_library(sim USES spillcast_traces)

file(GLOB catalogue CONFIGURE_DEPENDS catalogue/*.csv catalogue/*.toml catalogue/*.jsonl)
spillcast_embed(spillcast_sim catalogue_files ${catalogue})
