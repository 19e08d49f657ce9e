#include "sim/model/families/parts.hpp"

namespace spillcast::families {

Architecture llama4(const Config& config) {
  Architecture model = llama_like(config, {.head_columns = 128, .rope_theta = 5e5});
  model.attention.input_bias = model.attention.output_bias = config.flag({"attention_bias"}, false);
  use_experts(model, config);
  route_every(model, config.size({"interleave_moe_layer_step"}, max_blocks, 1));
  model.experts.shared_width = model.experts.width;
  // A chunk holds at most what a window of its size holds. The blocks that see everything have no positions.
  use_windows(model, config, config.size({"attention_chunk_size"}, max_positions, 8192), 4);
  for (BlockSpec& block : model.blocks) block.rotary = block.window != 0;
  rename_modules(model, {{"ffn_gate", "feed_forward.gate_proj"},
                         {"ffn_up", "feed_forward.up_proj"},
                         {"ffn_down", "feed_forward.down_proj"},
                         {"ffn_gate_inp", "feed_forward.router"},
                         {"ffn_gate_shexp", "feed_forward.shared_expert.gate_proj"},
                         {"ffn_up_shexp", "feed_forward.shared_expert.up_proj"},
                         {"ffn_down_shexp", "feed_forward.shared_expert.down_proj"}});
  model.not_executable = "chunked attention and sigmoid routing";
  return model;
}

}  // namespace spillcast::families
