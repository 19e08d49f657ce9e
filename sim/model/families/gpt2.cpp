#include "sim/model/families/parts.hpp"

namespace spillcast::families {

Architecture gpt2(const Config& config) {
  Architecture model = gpt_like(config, {.context = 1024, .activation = Activation::gelu_tanh, .tied = true});
  model.learned_positions = model.transposed = model.attention.fused = true;
  if (!config.flag({"scale_attn_weights"}, true)) model.attention.scale = 1;
  if (config.flag({"scale_attn_by_inverse_layer_idx"}, false))
    model.not_executable = "scores scaled by layer";
  rename_modules(model, {{"attn_norm", "ln_1"},
                         {"attn_qkv", "attn.c_attn"},
                         {"attn_output", "attn.c_proj"},
                         {"ffn_norm", "ln_2"},
                         {"ffn_up", "mlp.c_fc"},
                         {"ffn_down", "mlp.c_proj"},
                         {"token_embd", "transformer.wte"},
                         {"position_embd", "transformer.wpe"}});
  return model;
}

Architecture gptj(const Config& config) {
  Architecture model = gpt_like(config, {.context = 2048, .activation = Activation::gelu_tanh});
  model.layout = BlockLayout::parallel_one_norm;
  model.attention.input_bias = model.attention.output_bias = false;
  model.head_bias = true;
  use_rotary(model, config, config.size({"rotary_dim"}, max_head_columns, 64), 10000);
  rename_modules(model, {{"attn_norm", "ln_1"},
                         {"attn_q", "attn.q_proj"},
                         {"attn_k", "attn.k_proj"},
                         {"attn_v", "attn.v_proj"},
                         {"attn_output", "attn.out_proj"},
                         {"ffn_up", "mlp.fc_in"},
                         {"ffn_down", "mlp.fc_out"},
                         {"token_embd", "transformer.wte"}});
  model.not_executable = "rotary positions that turn neighbouring columns";
  return model;
}

}  // namespace spillcast::families
