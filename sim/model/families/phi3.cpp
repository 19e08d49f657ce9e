#include "sim/model/families/parts.hpp"

namespace spillcast::families {

Architecture phi3(const Config& config) {
  Architecture model = llama_like(config, {});
  model.attention.fused = true;
  model.feed_forward.gate = Gate::fused;
  use_windows(model, config, config.count({"sliding_window"}, max_positions));
  rename_modules(model, {{"attn_qkv", "self_attn.qkv_proj"}, {"ffn_up", "mlp.gate_up_proj"}});
  return model;
}

}  // namespace spillcast::families
