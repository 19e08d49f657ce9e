#include "sim/model/checkpoint.hpp"
#include "sim/model/families/parts.hpp"

namespace spillcast::families {

Architecture llama(const Config& config) {
  Architecture model = llama_like(config, {.epsilon = 1e-6});
  model.attention.input_bias = model.attention.output_bias = config.flag({"attention_bias"}, false);
  model.feed_forward.bias = config.flag({"mlp_bias"}, false);
  model.mixes.has_70b = model.attention.kv_heads < model.attention.heads;
  return model;
}

Architecture mistral(const Config& config) {
  Architecture model = llama_like(config, {.epsilon = 1e-6});
  // Null turns the window off, but silence leaves it on.
  const bool stated = config.mentions("sliding_window");
  use_windows(model, config, stated ? config.count({"sliding_window"}, max_positions) : 4096);
  return model;
}

Architecture mixtral(const Config& config) {
  Architecture model = llama_like(config, {.rope_theta = 1e6});
  use_windows(model, config, config.count({"sliding_window"}, max_positions));
  use_experts(model, config);
  model.experts.normalize_shares = true;
  rename_modules(model, {{"ffn_gate_inp", "block_sparse_moe.gate"},
                         {"ffn_gate_exps", "block_sparse_moe.experts.{}.w1"},
                         {"ffn_down_exps", "block_sparse_moe.experts.{}.w2"},
                         {"ffn_up_exps", "block_sparse_moe.experts.{}.w3"}});
  return model;
}

/// GGUF has one architecture for these three.
void llama_from_gguf(Value& config, const CheckpointIndex& /*tensors*/) {
  if (config.find("num_experts") != nullptr) config.set("model_type", "mixtral");
}

}  // namespace spillcast::families
