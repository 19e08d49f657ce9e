#include <cmath>

#include "sim/model/families/parts.hpp"

namespace spillcast::families {

namespace {

/// Dense first blocks, then many small routed experts beside shared ones.
void use_fine_experts(Architecture& model, const Config& config) {
  use_experts(model, config, config.count({"first_k_dense_replace"}, max_blocks));
  model.experts.shared_width = config.count({"n_shared_experts"}, 64) * model.experts.width;
  model.experts.normalize_shares = config.flag({"norm_topk_prob"}, false);
}

void use_latent_attention(Architecture& model, const Config& config) {
  AttentionSpec& attention = model.attention;
  attention.latent = {config.count({"q_lora_rank"}, max_width), config.size({"kv_lora_rank"}, max_width)};
  const std::int64_t turned = config.size({"qk_rope_head_dim"}, max_head_columns / 2);
  attention.kv_heads = attention.heads;
  attention.head_columns = config.size({"qk_nope_head_dim"}, max_head_columns / 2) + turned;
  attention.value_columns = config.size({"v_head_dim"}, max_head_columns);
  attention.scale = static_cast<float>(1 / std::sqrt(attention.head_columns));
  use_rotary(model, config, turned, 10000);
  rename_modules(model, {{"attn_q_a", "self_attn.q_a_proj"},
                         {"attn_q_a_norm", "self_attn.q_a_layernorm"},
                         {"attn_q_b", "self_attn.q_b_proj"},
                         {"attn_kv_a_mqa", "self_attn.kv_a_proj_with_mqa"},
                         {"attn_kv_a_norm", "self_attn.kv_a_layernorm"},
                         {"attn_kv_b", "self_attn.kv_b_proj"}});
}

}  // namespace

Architecture deepseek_v2(const Config& config) {
  Architecture model = llama_like(config, {.head_columns = 64, .epsilon = 1e-6});
  use_latent_attention(model, config);
  use_fine_experts(model, config);
  const std::int64_t period = config.size({"moe_layer_freq"}, max_blocks, 1);
  for (std::int64_t index = 0; index < std::ssize(model.blocks); ++index) {
    if (index % period != 0) model.blocks[index].routed = false;
  }
  model.not_executable = "latent attention";
  return model;
}

Architecture deepseek_v3(const Config& config) {
  Architecture model = deepseek_v2(config);
  model.experts.selection_bias = true;
  return model;
}

Architecture glm4_moe(const Config& config) {
  Architecture model = llama_like(config, {});
  use_rotary(model, config, std::llround(model.attention.head_columns * rotary_share(config, 0.5)), 10000);
  model.attention.input_bias = config.flag({"attention_bias"}, false);
  model.attention.head_norms = config.flag({"use_qk_norm"}, false);
  model.second_norm = "post_attention_norm";
  use_fine_experts(model, config);
  model.experts.selection_bias = true;
  model.not_executable = "sigmoid routing";
  return model;
}

}  // namespace spillcast::families
