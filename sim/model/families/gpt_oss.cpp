#include "sim/model/families/parts.hpp"

namespace spillcast::families {

Architecture gpt_oss(const Config& config) {
  Architecture model = llama_like(config, {.head_columns = 64, .rope_theta = 150000});
  model.attention.input_bias = model.attention.output_bias = config.flag({"attention_bias"}, true);
  model.attention.sinks = true;
  model.second_norm = "post_attention_norm";
  use_windows(model, config, config.size({"sliding_window"}, max_positions, 128), 2);
  use_experts(model, config);
  model.experts.bias = model.experts.normalize_shares = true;
  rename_modules(model, {{"ffn_gate_inp", "mlp.router"}});
  model.not_executable = "attention sinks";
  return model;
}

}  // namespace spillcast::families
