#include "sim/model/files/gguf_tensors.hpp"

#include <fmt/format.h>

#include <optional>

#include "base/error.hpp"
#include "base/text.hpp"

namespace spillcast {
namespace {

/// A weight that a converter may store in two halves, or as half of a fused one.
std::optional<StoredTensor> find_regrouped(const CheckpointIndex& index, const std::string& name) {
  const std::string block = name.substr(0, name.find('.', 4) + 1);
  const std::string module = name.substr(block.size());
  if (module == "attn_kv_b.weight") {
    const StoredTensor* keys = find_stored(index, block + "attn_k_b.weight");
    const StoredTensor* values = find_stored(index, block + "attn_v_b.weight");
    if (keys == nullptr || values == nullptr || values->values() == 0 || values->shape.empty()) return {};
    const std::int64_t columns = values->shape.back();
    return StoredTensor{.type = values->type,
                        .shape = {(keys->values() + values->values()) / columns, columns},
                        .bytes = keys->bytes + values->bytes};
  }
  const StoredTensor* fused = find_stored(index, block + "ffn_gate_up_exps.weight");
  if (fused == nullptr || fused->shape.size() != 3) return {};
  if (module != "ffn_gate_exps.weight" && module != "ffn_up_exps.weight") return {};
  StoredTensor half = *fused;
  half.shape[1] /= 2;
  half.bytes /= 2;
  return half;
}

}  // namespace

void fit_to_gguf_tensors(Architecture& model, const CheckpointIndex& index) {
  model.transposed = false;
  model.not_executable = "a GGUF file";
  if (index.empty()) return;
  const std::string last = fmt::format("blk.{}.", model.blocks.size() - 1);
  const auto has = [&](const char* name) { return index.contains(last + name); };
  model.tied = !index.contains("output.weight");
  model.head_bias = index.contains("output.bias");
  model.attention.fused = has("attn_qkv.weight");
  model.attention.input_bias = has("attn_q.bias") || has("attn_qkv.bias");
  model.attention.output_bias = has("attn_output.bias");
  model.attention.head_norms = has("attn_q_norm.weight");
  model.feed_forward.bias = has("ffn_up.bias");
  model.experts.selection_bias = has("exp_probs_b.bias");
}

void take_gguf_types(Graph& graph, const CheckpointIndex& index, const std::string& where) {
  const std::string fix = "Download the model again, or convert it with a current llama.cpp.";
  for (Tensor& weight : graph.tensors) {
    if (!weight.is_weight()) continue;
    const auto found = index.find(weight.name);
    const std::optional<StoredTensor> stored =
        found != index.end() ? *found->second : find_regrouped(index, weight.name);
    if (!stored) throw bad_input(where, "the tensor " + in_quotes(weight.name) + " is missing", fix);
    if (stored->values() != weight.values() || stored->shape.empty() ||
        stored->shape.back() != weight.columns || stored->type.encoding == Encoding::index) {
      throw bad_input(where,
                      fmt::format("the tensor {} is not the {} x {} weights that the metadata implies",
                                  in_quotes(weight.name), weight.experts * weight.rows, weight.columns),
                      fix);
    }
    weight.type = stored->type;
    weight.bytes = stored->bytes;
  }
}

}  // namespace spillcast
