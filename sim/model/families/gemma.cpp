#include <cmath>

#include "sim/model/families/parts.hpp"

namespace spillcast::families {

namespace {

constexpr Defaults gemma_defaults{.vocabulary = 256000,
                                  .context = 8192,
                                  .head_columns = 256,
                                  .epsilon = 1e-6,
                                  .activation = Activation::gelu_tanh,
                                  .tied = true};

Architecture gemma_like(const Config& config, const Defaults& defaults) {
  Architecture model = llama_like(config, defaults);
  model.embedding_scale = static_cast<float>(std::sqrt(model.hidden));
  model.attention.input_bias = model.attention.output_bias = config.flag({"attention_bias"}, false);
  model.not_executable = "norms that add one to their weights";
  return model;
}

Architecture sandwiched_gemma(const Config& config, const Defaults& defaults, std::int64_t full_period) {
  Architecture model = gemma_like(config, defaults);
  model.layout = BlockLayout::sandwich;
  model.attention.scale = static_cast<float>(1 / std::sqrt(config.number({"query_pre_attn_scalar"}, 256)));
  use_windows(model, config, config.size({"sliding_window"}, max_positions, 4096), full_period);
  rename_modules(
      model, {{"ffn_norm", "pre_feedforward_layernorm"}, {"post_ffw_norm", "post_feedforward_layernorm"}});
  return model;
}

}  // namespace

Architecture gemma(const Config& config) {
  return gemma_like(config, gemma_defaults);
}

Architecture gemma2(const Config& config) {
  return sandwiched_gemma(config, gemma_defaults, 2);
}

Architecture gemma3(const Config& config) {
  Defaults defaults = gemma_defaults;
  defaults.vocabulary = 262208;
  defaults.context = 131072;
  defaults.heads = 8;
  defaults.kv_heads = 4;
  defaults.rope_theta = 1e6;
  Architecture model =
      sandwiched_gemma(config, defaults, config.size({"sliding_window_pattern"}, max_blocks, 6));
  model.attention.head_norms = true;
  return model;
}

}  // namespace spillcast::families
