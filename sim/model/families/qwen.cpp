#include "sim/model/families/parts.hpp"

namespace spillcast::families {

namespace {

std::int64_t window_of(const Config& config) {
  if (!config.flag({"use_sliding_window"}, false)) return 0;
  return config.mentions("sliding_window") ? config.count({"sliding_window"}, max_positions) : 4096;
}

Architecture dense_qwen(const Config& config, std::int64_t head_columns) {
  Architecture model = llama_like(config, {.head_columns = head_columns, .epsilon = 1e-6});
  const std::optional<Field> full_blocks = config.find({"max_window_layers"});
  use_windows(model, config, window_of(config), 0, full_blocks ? full_blocks->integer() : 28);
  return model;
}

void use_qwen3_attention(Architecture& model, const Config& config) {
  model.attention.head_norms = true;
  model.attention.input_bias = model.attention.output_bias = config.flag({"attention_bias"}, false);
}

}  // namespace

Architecture qwen2(const Config& config) {
  Architecture model = dense_qwen(config, 0);
  model.attention.input_bias = true;
  model.mixes.has_70b = true;
  return model;
}

Architecture qwen3(const Config& config) {
  Architecture model = dense_qwen(config, 128);
  use_qwen3_attention(model, config);
  return model;
}

Architecture qwen3_moe(const Config& config) {
  Architecture model = llama_like(config, {.epsilon = 1e-6});
  use_qwen3_attention(model, config);
  use_windows(model, config, window_of(config));
  use_experts(model, config);
  model.experts.normalize_shares = config.flag({"norm_topk_prob"}, false);
  route_every(model, config.size({"decoder_sparse_step"}, max_blocks, 1));
  if (const std::optional<Field> dense = config.find({"mlp_only_layers"})) {
    for (const Field& item : dense->items()) {
      if (item.integer() < std::ssize(model.blocks)) model.blocks[item.integer()].routed = false;
    }
  }
  return model;
}

}  // namespace spillcast::families
