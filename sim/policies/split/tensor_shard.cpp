#include "sim/policies/split/tensor_shard.hpp"

#include <algorithm>
#include <cmath>

namespace spillcast {
namespace {

using Kind = OperationKind;

struct Heads {
  std::int32_t queries = 0;
  std::int32_t keys = 0;
};

/// Where ranks outnumber the heads of keys and values, several hold the same one and divide its queries.
Heads heads_of_rank(const Attributes& whole, std::int32_t ways) {
  const std::int64_t keys = ceil_div(whole.kv_heads, ways);
  const std::int64_t queries = ceil_div(whole.heads / whole.kv_heads, std::max(1, ways / whole.kv_heads));
  return {static_cast<std::int32_t>(keys * queries), static_cast<std::int32_t>(keys)};
}

/// Some neighbouring columns of a tensor, and how many of them a rank keeps.
struct Band {
  std::int64_t whole = 0;
  std::int64_t kept = 0;
};

class Sharder {
 public:
  Sharder(const Graph& whole, std::int32_t ways)
      : whole_(whole),
        graph_(whole),
        ways_(ways),
        bands_(whole.tensors.size()),
        partial_(whole.tensors.size()),
        readers_(whole.tensors.size()) {
    for (const Operation& operation : whole.operations) {
      for (const Operand& input : operation.inputs) ++readers_[input.tensor];
    }
  }

  Shard run() && {
    for (Operation& operation : graph_.operations) shard(operation);
    Shard result;
    for (TensorId id = 0; id < std::ssize(partial_); ++id) {
      if (partial_[id]) result.partials.push_back({id, StepKind::all_reduce});
    }
    graph_.not_executable = "it is one rank's part of a tensor split";
    result.graph = std::move(graph_);
    return result;
  }

 private:
  bool is_cut(const Operand& operand) const { return !bands_[operand.tensor].empty(); }

  std::int64_t kept_before(TensorId tensor, std::int64_t column) const {
    std::int64_t kept = 0;
    for (const Band& band : bands_[tensor]) kept += (column -= band.whole) >= 0 ? band.kept : 0;
    return kept;
  }

  void narrow(Operand& input) const {
    if (!is_cut(input)) return;
    const std::int64_t first = kept_before(input.tensor, input.first_column);
    input = {input.tensor, first, kept_before(input.tensor, input.first_column + input.columns) - first};
  }

  void cut(Operand& output, std::vector<Band> bands) {
    bands_[output.tensor] = std::move(bands);
    output.columns = graph_.tensors[output.tensor].columns = kept_before(output.tensor, output.columns);
  }

  void cut(Operand& output, std::int64_t kept) { cut(output, {Band{output.columns, kept}}); }

  void reshape(TensorId id, std::int64_t rows, std::int64_t columns) {
    if (id == no_tensor) return;
    const Tensor& whole = whole_.tensors[id];
    Tensor& part = graph_.tensors[id];
    part.rows = rows;
    part.columns = columns;
    part.bytes =
        std::llround(std::ceil(static_cast<double>(whole.bytes) / static_cast<double>(whole.values()) *
                               static_cast<double>(part.values())));
  }

  const Attributes& attention_after(const Operation& operation) const {
    const auto from = whole_.operations.begin() + (&operation - graph_.operations.data());
    return std::ranges::find(from, whole_.operations.end(), Kind::attention, &Operation::kind)->attributes;
  }

  /// The bands of a product's result, or none where every rank computes all of it.
  std::vector<Band> bands_of(const Operation& product, std::int64_t width) const {
    const std::string_view name = product.name;
    if (name == "output" || (name.starts_with("ffn_gate") && name != "ffn_gate_inp"))
      return {{width, ceil_div(width, ways_)}};
    if (name.starts_with("ffn_up")) {
      const Operation& next = (&product)[1];
      const bool gated = next.inputs.size() == 2 && next.inputs[0].tensor == next.inputs[1].tensor;
      return std::vector<Band>(gated ? 2 : 1,
                               {width / (gated ? 2 : 1), ceil_div(width / (gated ? 2 : 1), ways_)});
    }
    const bool queries = name == "attn_q" || name == "attn_q_b" || name == "attn_kv_b";
    if (!queries && name != "attn_k" && name != "attn_v" && name != "attn_qkv") return {};
    const Attributes& set = attention_after(product);
    const Heads kept = heads_of_rank(set, ways_);
    if (queries) return {{width, width / set.heads * kept.queries}};
    if (name != "attn_qkv") return {{width, width / set.kv_heads * kept.keys}};
    const std::int64_t head = set.head_columns;
    const Band keys{head * set.kv_heads, head * kept.keys};
    return {{head * set.heads, head * kept.queries}, keys, keys};
  }

  // A product of some of the inputs is a term of the sum, which an all-reduce completes.
  void shard_product(Operation& product) {
    Operand& output = product.outputs[0];
    const bool routed = product.kind == Kind::expert_matmul;
    const std::int64_t parts = routed ? product.attributes.experts_used : 1;
    std::int64_t inputs = product.inputs[0].columns;
    if (is_cut(product.inputs[0])) {
      partial_[output.tensor] = true;
      inputs /= parts;
    } else if (std::vector<Band> bands = bands_of(product, output.columns / parts); !bands.empty()) {
      for (Band& band : bands) band = {parts * band.whole, parts * band.kept};
      cut(output, std::move(bands));
    } else {
      return;
    }
    const std::int64_t outputs = output.columns / parts;
    const bool transposed = product.attributes.transposed;
    reshape(product.weight, transposed ? inputs : outputs, transposed ? outputs : inputs);
    reshape(product.bias, 1, outputs);
  }

  void shard_heads(Operation& operation) {
    Attributes& set = operation.attributes;
    const Heads kept = heads_of_rank(set, ways_);
    set.heads = kept.queries;
    set.kv_heads = kept.keys;
    if (operation.kind == Kind::rotary) return follow_inputs(operation);
    cut(operation.outputs[0], std::int64_t{set.heads} * set.value_columns);
    reshape(operation.bias, 1, set.heads);
    if (operation.cache != no_tensor && set.latent_columns == 0)
      graph_.tensors[operation.cache].columns = operation.inputs[1].columns + operation.inputs[2].columns;
  }

  void follow_inputs(Operation& operation) {
    for (std::size_t index = 0; index < operation.outputs.size(); ++index) {
      if (is_cut(operation.inputs[index])) cut(operation.outputs[index], operation.inputs[index].columns);
    }
  }

  /// A sum of terms is itself a term, so one all-reduce can wait until after it.
  void defer_reduction(const Operation& sum, std::span<const Operand> terms) {
    if (!std::ranges::all_of(
            terms, [&](const Operand& term) { return partial_[term.tensor] && readers_[term.tensor] == 1; }))
      return;
    for (const Operand& term : terms) partial_[term.tensor] = false;
    partial_[sum.outputs[0].tensor] = true;
  }

  void shard(Operation& operation) {
    for (Operand& input : operation.inputs) narrow(input);
    switch (operation.kind) {
      case Kind::embed: {
        const Tensor& table = whole_.tensors[operation.weight];
        reshape(operation.weight, ceil_div(table.rows, ways_), table.columns);
        partial_[operation.outputs[0].tensor] = true;
        return;
      }
      // Each rank offers the best token of its part of the vocabulary.
      case Kind::argmax: partial_[operation.outputs[0].tensor] = true; return;
      case Kind::matmul:
      case Kind::expert_matmul: return shard_product(operation);
      case Kind::rotary:
      case Kind::attention: return shard_heads(operation);
      case Kind::mix_experts: return defer_reduction(operation, std::span(operation.inputs).first(1));
      case Kind::add: return defer_reduction(operation, operation.inputs);
      case Kind::route: return;
      default: return follow_inputs(operation);
    }
  }

  const Graph& whole_;
  Graph graph_;
  std::int32_t ways_;
  /// Indexed by tensor. No bands means that it is whole.
  std::vector<std::vector<Band>> bands_;
  std::vector<bool> partial_;
  std::vector<std::int32_t> readers_;
};

}  // namespace

bool has_heads(const Graph& graph) {
  return graph.operations.front().kind == Kind::embed;
}

Shard tensor_shard(const Graph& graph, std::int32_t ways) {
  return Sharder(graph, ways).run();
}

void untie_layers(Graph& graph) {
  for (Operation& operation : graph.operations) {
    for (TensorId* id : {&operation.weight, &operation.bias, &operation.cache}) {
      if (*id == no_tensor || graph.tensors[*id].layer == operation.layer) continue;
      Tensor copy = graph.tensors[*id];
      copy.name += " for " + operation.name + " of layer " + std::to_string(operation.layer);
      copy.layer = operation.layer;
      *id = static_cast<TensorId>(graph.tensors.size());
      graph.tensors.push_back(std::move(copy));
    }
  }
}

}  // namespace spillcast
