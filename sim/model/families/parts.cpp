#include "sim/model/families/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spillcast::families {
namespace {

void read_activation(Architecture& model, const Config& config, Activation fallback) {
  model.feed_forward.activation = fallback;
  const std::optional<Field> field = config.find({"hidden_activation", "hidden_act", "activation_function"});
  if (!field) return;
  static constexpr std::pair<std::string_view, Activation> spellings[] = {
      {"silu", Activation::silu},           {"swish", Activation::silu},
      {"relu", Activation::relu},           {"gelu", Activation::gelu},
      {"gelu_new", Activation::gelu_tanh},  {"gelu_pytorch_tanh", Activation::gelu_tanh},
      {"gelu_fast", Activation::gelu_tanh}, {"gelu_python", Activation::gelu}};
  for (const auto& [name, activation] : spellings) {
    if (name != field->text()) continue;
    model.feed_forward.activation = activation;
    return;
  }
  model.not_executable = "the activation " + in_quotes(field->text());
}

AttentionSpec read_heads(const Config& config, const Defaults& defaults, std::int64_t hidden) {
  AttentionSpec shape;
  shape.heads = config.size({"num_attention_heads", "n_head"}, max_heads, defaults.heads);
  shape.kv_heads = config.size({"num_key_value_heads", "num_kv_heads", "n_head_kv"}, max_heads,
                               defaults.kv_heads != 0 ? defaults.kv_heads : shape.heads);
  if (shape.heads % shape.kv_heads != 0) {
    throw config.error(fmt::format("{} heads cannot share {} KV heads evenly", shape.heads, shape.kv_heads),
                       "Give a number of KV heads that divides the number of heads.");
  }
  const bool derived = defaults.head_columns == 0 && !config.find({"head_dim"});
  if (derived && (hidden % shape.heads != 0 || hidden / shape.heads > max_head_columns)) {
    throw config.error(fmt::format("a hidden size of {} does not split into {} heads of at most {} columns",
                                   hidden, shape.heads, max_head_columns),
                       "Correct the hidden size or the number of heads, or give head_dim.");
  }
  shape.head_columns =
      derived ? hidden / shape.heads : config.size({"head_dim"}, max_head_columns, defaults.head_columns);
  shape.value_columns = shape.head_columns;
  shape.scale = static_cast<float>(1 / std::sqrt(shape.head_columns));
  return shape;
}

Architecture read_sizes(const Config& config, const Defaults& defaults) {
  Architecture model;
  model.hidden = config.size({"hidden_size", "n_embd", "n_embed"}, max_width);
  model.blocks.resize(config.size({"num_hidden_layers", "n_layer"}, max_blocks));
  model.vocabulary = config.size({"vocab_size"}, max_width, defaults.vocabulary);
  model.context =
      config.count({"max_position_embeddings", "n_positions", "max_sequence_length"}, max_positions);
  if (model.context == 0) model.context = defaults.context;
  model.epsilon = static_cast<float>(
      config.number({"rms_norm_eps", "layer_norm_epsilon", "layer_norm_eps"}, defaults.epsilon));
  const std::optional<Field> tied = config.find_inherited({"tie_word_embeddings"});
  model.tied = tied ? tied->flag() : defaults.tied;
  model.attention = read_heads(config, defaults, model.hidden);
  read_activation(model, config, defaults.activation);
  return model;
}

}  // namespace

Architecture llama_like(const Config& config, const Defaults& defaults) {
  Architecture model = read_sizes(config, defaults);
  model.feed_forward.width = config.size({"intermediate_size_mlp", "intermediate_size"}, max_width);
  const double share = rotary_share(config, 1);
  use_rotary(model, config, std::llround(model.attention.head_columns * share), defaults.rope_theta);
  if (share != 1) model.not_executable = "partial rotary positions";
  model.stored = {"model.layers.",
                  {{"attn_norm", "input_layernorm"},
                   {"attn_q", "self_attn.q_proj"},
                   {"attn_k", "self_attn.k_proj"},
                   {"attn_v", "self_attn.v_proj"},
                   {"attn_output", "self_attn.o_proj"},
                   {"ffn_norm", "post_attention_layernorm"},
                   {"ffn_gate", "mlp.gate_proj"},
                   {"ffn_up", "mlp.up_proj"},
                   {"ffn_down", "mlp.down_proj"},
                   {"attn_q_norm", "self_attn.q_norm"},
                   {"attn_k_norm", "self_attn.k_norm"},
                   {"ffn_gate_inp", "mlp.gate"},
                   {"ffn_gate_exps", "mlp.experts.{}.gate_proj"},
                   {"ffn_up_exps", "mlp.experts.{}.up_proj"},
                   {"ffn_down_exps", "mlp.experts.{}.down_proj"},
                   {"ffn_gate_shexp", "mlp.shared_experts.gate_proj"},
                   {"ffn_up_shexp", "mlp.shared_experts.up_proj"},
                   {"ffn_down_shexp", "mlp.shared_experts.down_proj"},
                   {"post_attention_norm", "post_attention_layernorm"},
                   {"token_embd", "model.embed_tokens"},
                   {"output_norm", "model.norm"},
                   {"output", "lm_head"}}};
  return model;
}

Architecture gpt_like(const Config& config, const Defaults& defaults) {
  Architecture model = read_sizes(config, defaults);
  model.norm = OperationKind::layer_norm;
  model.attention.input_bias = model.attention.output_bias = model.feed_forward.bias = true;
  model.feed_forward.gate = Gate::none;
  model.feed_forward.width = config.size({"intermediate_size", "ffn_dim", "n_inner", "ffn_hidden_size"},
                                         max_width, 4 * model.hidden);
  model.stored = {"transformer.h.",
                  {{"attn_norm", "input_layernorm"},
                   {"attn_qkv", "self_attention.query_key_value"},
                   {"attn_output", "self_attention.dense"},
                   {"ffn_norm", "post_attention_layernorm"},
                   {"ffn_up", "mlp.dense_h_to_4h"},
                   {"ffn_down", "mlp.dense_4h_to_h"},
                   {"token_embd", "transformer.word_embeddings"},
                   {"output_norm", "transformer.ln_f"},
                   {"output", "lm_head"}}};
  return model;
}

void use_experts(Architecture& model, const Config& config, std::int64_t first) {
  ExpertsSpec& experts = model.experts;
  experts.count = config.at({"num_local_experts", "num_experts", "n_routed_experts"}).integer(2, max_experts);
  experts.used = config.size({"num_experts_per_tok", "experts_per_token"}, experts.count);
  experts.width = config.size({"moe_intermediate_size", "intermediate_size"}, max_width);
  for (std::int64_t index = first; index < std::ssize(model.blocks); ++index)
    model.blocks[index].routed = true;
}

void route_every(Architecture& model, std::int64_t period) {
  for (std::int64_t index = 0; index < std::ssize(model.blocks); ++index) {
    if ((index + 1) % period != 0) model.blocks[index].routed = false;
  }
}

void use_windows(Architecture& model, const Config& config, std::int64_t window, std::int64_t full_period,
                 std::int64_t first) {
  const std::optional<Field> listed = config.find({"layer_types"});
  if (!listed) {
    for (std::int64_t index = first; index < std::ssize(model.blocks); ++index) {
      if (full_period == 0 || (index + 1) % full_period != 0) model.blocks[index].window = window;
    }
    return;
  }
  const std::vector<Field> kinds = listed->items();
  if (kinds.size() < model.blocks.size()) {
    throw listed->error(fmt::format("it lists {} of {} layers", kinds.size(), model.blocks.size()),
                        "Give one entry for each layer.");
  }
  for (std::size_t index = 0; index < model.blocks.size(); ++index) {
    const std::string& kind = kinds[index].text();
    if (kind == "sliding_attention" || kind == "chunked_attention") {
      model.blocks[index].window = window;
    } else if (kind != "full_attention") {
      throw kinds[index].error("the layer type " + in_quotes(kind) + " is not modelled",
                               "Use full_attention, sliding_attention or chunked_attention.");
    }
  }
}

void rename_modules(Architecture& model, const ModuleNames& names) {
  model.stored.modules.insert(model.stored.modules.begin(), names.begin(), names.end());
}

}  // namespace spillcast::families
