#include <cmath>

#include "sim/model/checkpoint.hpp"
#include "sim/model/families/parts.hpp"

namespace spillcast::families {

// These three store q, k and v in one matrix, head by head.

Architecture gpt_neox(const Config& config) {
  Architecture model = gpt_like(config, {.context = 2048, .activation = Activation::gelu});
  if (config.flag({"use_parallel_residual"}, true)) model.layout = BlockLayout::parallel;
  model.attention.fused = true;
  model.attention.input_bias = model.attention.output_bias = config.flag({"attention_bias"}, true);
  use_rotary(model, config, std::llround(model.attention.head_columns * rotary_share(config, 0.25)), 10000);
  model.stored.block_prefix = "gpt_neox.layers.";
  rename_modules(model, {{"attn_qkv", "attention.query_key_value"},
                         {"attn_output", "attention.dense"},
                         {"token_embd", "gpt_neox.embed_in"},
                         {"output_norm", "gpt_neox.final_layer_norm"},
                         {"output", "embed_out"}});
  model.not_executable = "q, k and v stored head by head";
  return model;
}

Architecture bloom(const Config& config) {
  Architecture model = gpt_like(config, {.activation = Activation::gelu_tanh, .tied = true});
  model.embedding_norm = model.attention.fused = true;
  rename_modules(model, {{"token_embd_norm", "transformer.word_embeddings_layernorm"}});
  model.not_executable = "ALiBi positions";
  return model;
}

Architecture falcon(const Config& config) {
  Architecture model = gpt_like(config, {.context = 2048, .activation = Activation::gelu, .tied = true});
  AttentionSpec& attention = model.attention;
  model.mixes.lean = true;
  attention.fused = true;
  attention.input_bias = attention.output_bias = model.feed_forward.bias = config.flag({"bias"}, false);
  if (!config.flag({"alibi"}, false)) use_rotary(model, config, attention.head_columns, 10000);
  const bool grouped = config.flag({"new_decoder_architecture"}, false);
  if (!grouped) attention.kv_heads = config.flag({"multi_query"}, true) ? 1 : attention.heads;
  if (grouped && config.size({"num_ln_in_parallel_attn"}, 2, 2) == 2) {
    model.layout = BlockLayout::parallel;
    model.second_norm = "attn_norm_2";
    rename_modules(model, {{"attn_norm", "ln_mlp"}, {"attn_norm_2", "ln_attn"}});
  } else if (grouped || config.flag({"parallel_attn"}, true)) {
    model.layout = BlockLayout::parallel_one_norm;
  }
  model.not_executable = "q, k and v stored head by head";
  return model;
}

void falcon_from_gguf(Value& config, const CheckpointIndex& tensors) {
  config.set("new_decoder_architecture", true);
  config.set("num_ln_in_parallel_attn", tensors.contains("blk.0.attn_norm_2.weight") ? 2 : 1);
}

}  // namespace spillcast::families
