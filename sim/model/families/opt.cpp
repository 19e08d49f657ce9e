#include "sim/model/families/parts.hpp"

namespace spillcast::families {

Architecture opt(const Config& config) {
  Architecture model = gpt_like(config, {.context = 2048, .activation = Activation::relu, .tied = true});
  if (!config.flag({"do_layer_norm_before"}, true) || config.flag({"_remove_final_layer_norm"}, false) ||
      !config.flag({"layer_norm_elementwise_affine"}, true) ||
      config.size({"word_embed_proj_dim"}, max_width, model.hidden) != model.hidden) {
    throw config.error("an OPT with other norms or a projected embedding, such as OPT-350M, is not modelled",
                       "Choose another size, such as opt-125m or opt-1.3b.");
  }
  model.learned_positions = true;
  model.position_offset = 2;
  model.attention.input_bias = model.attention.output_bias = model.feed_forward.bias =
      config.flag({"enable_bias"}, true);
  model.stored = {"model.decoder.layers.",
                  {{"attn_norm", "self_attn_layer_norm"},
                   {"attn_q", "self_attn.q_proj"},
                   {"attn_k", "self_attn.k_proj"},
                   {"attn_v", "self_attn.v_proj"},
                   {"attn_output", "self_attn.out_proj"},
                   {"ffn_norm", "final_layer_norm"},
                   {"ffn_up", "fc1"},
                   {"ffn_down", "fc2"},
                   {"token_embd", "model.decoder.embed_tokens"},
                   {"position_embd", "model.decoder.embed_positions"},
                   {"output_norm", "model.decoder.final_layer_norm"},
                   {"output", "lm_head"}}};
  return model;
}

}  // namespace spillcast::families
