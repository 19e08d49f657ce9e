#include "sim/model/build_graph.hpp"

#include "sim/model/graph_writer.hpp"

namespace spillcast {
namespace {

using Kind = OperationKind;

struct FeedForwardNames {
  std::string_view gate, up, activate, down;
};

constexpr FeedForwardNames dense_names{"ffn_gate", "ffn_up", "ffn_act", "ffn_down"};
constexpr FeedForwardNames shared_names{"ffn_gate_shexp", "ffn_up_shexp", "ffn_act_shexp", "ffn_down_shexp"};

struct Heads {
  Operand q, k, v;
};

Operand part_of(const Operand& whole, std::int64_t first_column, std::int64_t columns) {
  return {whole.tensor, whole.first_column + first_column, columns};
}

/// Each private function appends one part of the model and returns its result.
class Transformer {
 public:
  Transformer(const Architecture& model, bool generating)
      : model_(model), generating_(generating), out_(model.stored, std::ssize(model.blocks)) {}

  Graph build() && {
    Operand hidden = embedding();
    std::int32_t layer = 0;
    for (const BlockSpec& shape : model_.blocks) {
      out_.begin_layer(++layer);
      hidden = block(hidden, shape);
    }
    out_.begin_layer(layer + 1);
    head(hidden);
    out_.graph().rotary_frequencies = model_.rotary_frequencies;
    out_.graph().not_executable = model_.not_executable;
    return std::move(out_.graph());
  }

 private:
  Operand norm(std::string_view name, const Operand& x, std::int64_t width = 0) {
    if (width == 0) width = x.columns;
    Operation& step = out_.add(model_.norm, name, {x}, x.columns);
    step.weight = out_.weight(name, 1, width);
    if (model_.norm == Kind::layer_norm) step.bias = out_.bias(name, width);
    step.attributes.epsilon = model_.epsilon;
    return step.outputs[0];
  }

  Operand linear(std::string_view name, const Operand& x, std::int64_t outputs, bool bias = false) {
    Operation& step = out_.add(Kind::matmul, name, {x}, outputs);
    step.attributes.transposed = model_.transposed;
    step.weight =
        model_.transposed ? out_.weight(name, x.columns, outputs) : out_.weight(name, outputs, x.columns);
    if (bias) step.bias = out_.bias(name, outputs);
    return step.outputs[0];
  }

  Operand sum(std::string_view name, const Operand& a, const Operand& b) {
    return out_.add(Kind::add, name, {a, b}, a.columns).outputs[0];
  }

  Operand activate(std::string_view name, std::initializer_list<Operand> inputs) {
    Operation& step = out_.add(Kind::activate, name, inputs, inputs.begin()->columns);
    step.attributes.activation = model_.feed_forward.activation;
    return step.outputs[0];
  }

  Operand embedding() {
    out_.graph().input = out_.tensor("tokens", Role::input, types::int32, Rows::token, 1);
    Operation& embed = out_.add(Kind::embed, "token_embd", {{out_.graph().input, 0, 1}}, model_.hidden);
    embed.weight = table_ = out_.weight("token_embd", model_.vocabulary, model_.hidden);
    embed.attributes.scale = model_.embedding_scale;
    Operand x = embed.outputs[0];
    if (model_.learned_positions) {
      Operation& step = out_.add(Kind::add_positions, "position_embd", {x}, model_.hidden);
      step.weight = out_.weight("position_embd", model_.context + model_.position_offset, model_.hidden);
      step.attributes.position_offset = model_.position_offset;
      x = step.outputs[0];
    }
    return model_.embedding_norm ? norm("token_embd_norm", x) : x;
  }

  Heads project(const Operand& x) {
    const AttentionSpec& shape = model_.attention;
    const std::int64_t q_columns = shape.heads * shape.head_columns;
    const std::int64_t kv_columns = shape.kv_heads * shape.head_columns;
    if (shape.fused) {
      const Operand all = linear("attn_qkv", x, q_columns + 2 * kv_columns, shape.input_bias);
      return {part_of(all, 0, q_columns), part_of(all, q_columns, kv_columns),
              part_of(all, q_columns + kv_columns, kv_columns)};
    }
    return {linear("attn_q", x, q_columns, shape.input_bias),
            linear("attn_k", x, kv_columns, shape.input_bias),
            linear("attn_v", x, kv_columns, shape.input_bias)};
  }

  /// k is the compressed row that is cached, and v holds every head's keys and values, expanded from it.
  Heads project_latent(const Operand& x) {
    const AttentionSpec& shape = model_.attention;
    const auto [query_rank, kv_rank] = shape.latent;
    const std::int64_t q_columns = shape.heads * shape.head_columns;
    const Operand q =
        query_rank == 0
            ? linear("attn_q", x, q_columns)
            : linear("attn_q_b", norm("attn_q_a_norm", linear("attn_q_a", x, query_rank)), q_columns);
    const Operand row = linear("attn_kv_a_mqa", x, kv_rank + shape.rotary_columns);
    const std::int64_t expanded =
        shape.heads * (shape.head_columns - shape.rotary_columns + shape.value_columns);
    return {q, row, linear("attn_kv_b", norm("attn_kv_a_norm", part_of(row, 0, kv_rank)), expanded)};
  }

  Operand attention(const Operand& x, const BlockSpec& block) {
    const AttentionSpec& shape = model_.attention;
    const bool latent = shape.latent.kv_rank != 0;
    auto [q, k, v] = latent ? project_latent(x) : project(x);
    if (shape.head_norms) {
      q = norm("attn_q_norm", q, shape.head_columns);
      k = norm("attn_k_norm", k, shape.head_columns);
    }
    const Attributes heads{.heads = shape.heads,
                           .kv_heads = shape.kv_heads,
                           .head_columns = shape.head_columns,
                           .value_columns = shape.value_columns,
                           .latent_columns = latent ? static_cast<std::int32_t>(k.columns) : 0};
    if (shape.rotary_columns != 0 && block.rotary) {
      Operation& step =
          out_.add(Kind::rotary, "rotary", {q, k},
                   {out_.activation("rotary_q", q, q.columns), out_.activation("rotary_k", k, k.columns)});
      step.attributes = heads;
      step.attributes.rotary_columns = shape.rotary_columns;
      q = step.outputs[0];
      k = step.outputs[1];
    }
    Operation& step = out_.add(Kind::attention, "attention", {q, k, v}, shape.heads * shape.value_columns);
    step.attributes = heads;
    step.attributes.scale = shape.scale;
    step.attributes.window = block.window;
    if (shape.sinks) step.bias = out_.weight("attn_sinks", 1, shape.heads);
    if (generating_) {
      step.cache =
          out_.tensor("kv", Role::kv, types::fp16, Rows::position, k.columns + (latent ? 0 : v.columns));
      out_.graph().tensors[step.cache].rows = block.window;
    }
    return linear("attn_output", Operand(step.outputs[0]), model_.hidden, shape.output_bias);
  }

  Operand feed_forward(const Operand& x, std::int64_t width, const FeedForwardNames& names) {
    const bool bias = model_.feed_forward.bias;
    Operand inner;
    switch (model_.feed_forward.gate) {
      case Gate::none: inner = activate(names.activate, {linear(names.up, x, width, bias)}); break;
      case Gate::separate:
        inner =
            activate(names.activate, {linear(names.gate, x, width, bias), linear(names.up, x, width, bias)});
        break;
      case Gate::fused: {
        const Operand both = linear(names.up, x, 2 * width, bias);
        inner = activate(names.activate, {part_of(both, 0, width), part_of(both, width, width)});
      }
    }
    return linear(names.down, inner, model_.hidden, bias);
  }

  Operand expert_linear(std::string_view name, const Operand& x, const Operand& chosen, std::int64_t inputs,
                        std::int64_t outputs) {
    const ExpertsSpec& shape = model_.experts;
    Operation& step = out_.add(Kind::expert_matmul, name, {x, chosen}, shape.used * outputs);
    step.weight = out_.weight(name, outputs, inputs, shape.count);
    if (shape.bias) step.bias = out_.bias(name, outputs, shape.count);
    step.attributes.experts_used = shape.used;
    return step.outputs[0];
  }

  Operand experts(const Operand& x) {
    const ExpertsSpec& shape = model_.experts;
    const Operand scores = linear("ffn_gate_inp", x, shape.count, shape.bias);
    const Operand chosen{out_.tensor("experts", Role::activation, types::int32, Rows::token, shape.used), 0,
                         shape.used};
    const Operand shares = out_.activation("shares", x, shape.used);
    Operation& route = out_.add(Kind::route, "route", {scores}, {chosen, shares});
    route.attributes.experts_used = shape.used;
    route.attributes.normalize_shares = shape.normalize_shares;
    if (shape.selection_bias) route.bias = out_.bias("exp_probs_b", shape.count);

    const Operand inner =
        activate("ffn_act_exps", {expert_linear("ffn_gate_exps", x, chosen, model_.hidden, shape.width),
                                  expert_linear("ffn_up_exps", x, chosen, model_.hidden, shape.width)});
    const Operand parts = expert_linear("ffn_down_exps", inner, chosen, shape.width, model_.hidden);
    Operation& mix = out_.add(Kind::mix_experts, "ffn_mix", {parts, shares}, model_.hidden);
    mix.attributes.experts_used = shape.used;
    const Operand mixed = mix.outputs[0];
    if (shape.shared_width == 0) return mixed;
    return sum("ffn_add_shexp", mixed, feed_forward(x, shape.shared_width, shared_names));
  }

  Operand block(const Operand& x, const BlockSpec& shape) {
    const BlockLayout layout = model_.layout;
    Operand normed = norm("attn_norm", x);
    Operand change = attention(normed, shape);
    if (layout == BlockLayout::sandwich) change = norm("post_attention_norm", change);
    const Operand attended = sum("attn_add", x, change);

    if (layout != BlockLayout::parallel_one_norm)
      normed = norm(model_.second_norm, layout == BlockLayout::parallel ? x : attended);
    change = shape.routed ? experts(normed) : feed_forward(normed, model_.feed_forward.width, dense_names);
    if (layout == BlockLayout::sandwich) change = norm("post_ffw_norm", change);
    return sum("ffn_add", attended, change);
  }

  void head(Operand x) {
    Graph& graph = out_.graph();
    if (generating_) {
      x = out_.add(Kind::last_token, "last_token", {x}, x.columns).outputs[0];
      graph.tensors[x.tensor].per = Rows::sequence;
    }
    Operation& step = out_.add(Kind::matmul, "output", {norm("output_norm", x)}, model_.vocabulary);
    step.weight = model_.tied ? table_ : out_.weight("output", model_.vocabulary, model_.hidden);
    if (model_.head_bias) step.bias = out_.bias("output", model_.vocabulary);
    const Operand logits = step.outputs[0];
    graph.logits = logits.tensor;
    out_.add(Kind::argmax, "argmax", {logits}, {Operand{graph.input, 0, 1}});
  }

  const Architecture& model_;
  bool generating_;
  GraphWriter out_;
  TensorId table_ = no_tensor;
};

}  // namespace

Graph build_graph(const Architecture& model, bool generating) {
  return Transformer(model, generating).build();
}

}  // namespace spillcast
