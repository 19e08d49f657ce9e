#include "sim/model/files/gguf_config.hpp"

#include <algorithm>

#include "sim/model/families/families.hpp"
#include "sim/model/weights/ggml_mix.hpp"

namespace spillcast {
namespace {

struct Key {
  std::string_view gguf;
  std::string_view config;
  bool required = false;
};

/// Where two give the same setting, the later counts.
constexpr Key counts[] = {
    {"embedding_length", "hidden_size", true},
    {"block_count", "num_hidden_layers", true},
    {"attention.head_count", "num_attention_heads", true},
    {"attention.head_count_kv", "num_key_value_heads"},
    {"attention.key_length", "head_dim"},
    {"attention.key_length_mla", "head_dim"},
    {"attention.value_length", "v_head_dim"},
    {"attention.value_length_mla", "v_head_dim"},
    {"attention.q_lora_rank", "q_lora_rank"},
    {"attention.kv_lora_rank", "kv_lora_rank"},
    {"attention.sliding_window", "sliding_window"},
    {"rope.dimension_count", "rotary_dim"},
    {"context_length", "max_position_embeddings"},
    {"vocab_size", "vocab_size"},
    {"feed_forward_length", "intermediate_size"},
    {"expert_feed_forward_length", "moe_intermediate_size"},
    {"expert_count", "num_experts"},
    {"expert_used_count", "num_experts_per_tok"},
    {"expert_shared_count", "n_shared_experts"},
    {"leading_dense_block_count", "first_k_dense_replace"},
    {"interleave_moe_layer_step", "interleave_moe_layer_step"},
    {"nextn_predict_layers", "num_nextn_predict_layers"},
};

/// A size may be listed layer by layer.
std::int64_t size_in(const Field& field) {
  if (field.value().kind() != Value::Kind::list || field.value().items().empty())
    return field.integer(0, max_positions);
  const std::vector<Field> items = field.items();
  for (const Field& item : items) {
    if (item.integer() == items[0].integer()) continue;
    throw field.error("layers of different sizes are not modelled", "Choose a model whose layers are alike.");
  }
  return items[0].integer(0, max_positions);
}

void derive_settings(Value& config) {
  const auto count = [&](std::string_view key) { return config.find(key) ? config.find(key)->integer() : 0; };
  config.set("num_hidden_layers", count("num_hidden_layers") - count("num_nextn_predict_layers"));
  const std::int64_t turned = count("rotary_dim");
  if (count("kv_lora_rank") > 0) {
    config.set("qk_rope_head_dim", turned).set("qk_nope_head_dim", count("head_dim") - turned);
  } else if (turned > 0) {
    const std::int64_t head =
        count("head_dim") > 0 ? count("head_dim") : count("hidden_size") / count("num_attention_heads");
    if (head > 0) config.set("partial_rotary_factor", static_cast<double>(turned) / head);
  }
}

}  // namespace

Value config_from_gguf(const Field& metadata, const Checkpoint& checkpoint) {
  const std::string name = metadata.at("general.architecture").text();
  const std::span<const Family> all = model_families();
  const auto family =
      std::find_if(all.begin(), all.end(), [&](const Family& one) { return one.gguf_architecture == name; });
  Value config = Value::object();
  if (name.empty() || family == all.end()) return config.set("model_type", name);

  config.set("model_type", family->model_type);
  if (const std::optional<Field> tokens = metadata.find("tokenizer.ggml.tokens.length"))
    config.set("vocab_size", tokens->value());
  for (const Key& key : counts) {
    const std::string full_key = name + "." + std::string(key.gguf);
    const std::optional<Field> field = key.required ? metadata.at(full_key) : metadata.find(full_key);
    const std::int64_t size = field ? size_in(*field) : 0;
    if (size > 0) config.set(key.config, size);
    if (size == 0 && key.required) throw field->error("it is zero", "Download or convert the model again.");
  }
  if (const std::optional<Field> parallel = metadata.find(name + ".use_parallel_residual"))
    config.set("use_parallel_residual", parallel->flag());
  if (const std::optional<Field> type = metadata.find("general.file_type")) {
    if (const std::string_view mix = ggml_mix_name(type->integer()); !mix.empty())
      config.set("file_type", mix);
  }
  const CheckpointIndex index = index_checkpoint(checkpoint);
  const StoredTensor* table = find_stored(index, "token_embd.weight");
  if (table != nullptr && table->shape.size() == 2) config.set("vocab_size", table->shape[0]);
  derive_settings(config);
  if (family->adapt_gguf != nullptr) family->adapt_gguf(config, index);
  return config;
}

}  // namespace spillcast
