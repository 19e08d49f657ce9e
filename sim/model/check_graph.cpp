#include "sim/model/check_graph.hpp"

#include <fmt/format.h>

#include <cmath>
#include <unordered_set>

#include "sim/model/architecture.hpp"
#include "sim/model/network/check_network.hpp"
#include "sim/model/network/network.hpp"

namespace spillcast {
namespace {

using Kind = OperationKind;

constexpr std::int64_t max_columns = max_width * max_experts;

class GraphChecker {
 public:
  GraphChecker(const Graph& graph, const std::string& where)
      : graph_(graph),
        where_(where),
        executable_(graph.not_executable.empty()),
        writers_(graph.tensors.size()) {}

  void run() {
    require(graph_.blocks >= 1 && graph_.blocks <= max_blocks, "its number of blocks is out of range");
    require(exists(graph_.input) && exists(graph_.logits), "its input or logits are no tensor");
    for (const float frequency : graph_.rotary_frequencies)
      require(std::isfinite(frequency), "a rotary frequency is no number");
    std::unordered_set<std::string_view> names;
    for (const Tensor& tensor : graph_.tensors) {
      subject_ = &tensor.name;
      require(names.insert(tensor.name).second, "two tensors have this name");
      check_tensor(tensor);
    }
    std::int32_t layer = 0;
    names.clear();
    for (const Operation& operation : graph_.operations) {
      subject_ = &operation.name;
      op_ = &operation;
      require(operation.layer == layer || operation.layer == layer + 1, "it is out of the order of layers");
      if (operation.layer != layer) names.clear();
      layer = operation.layer;
      require(names.insert(operation.name).second, "two operations of the layer have this name");
      check_operands();
      check_kind();
    }
    subject_ = nullptr;
    require(op_ != nullptr && graph_.operations[0].kind == Kind::embed && graph_.operations[0].layer == 0 &&
                op_->kind == Kind::argmax && layer == graph_.blocks + 1,
            "it does not run from an embedding through all its layers to an argmax");
  }

 private:
  void require(bool holds, const char* cause) const {
    if (holds) return;
    std::string place = subject_ == nullptr ? "the graph" : in_quotes(*subject_);
    if (subject_ != nullptr && op_ != nullptr) place += fmt::format(" in layer {}", op_->layer);
    throw bad_input(where_, place + " is not valid: " + cause, "Write the file again with spillcast.");
  }

  bool exists(TensorId id) const { return id >= 0 && id < std::ssize(graph_.tensors); }
  const Tensor& tensor(const Operand& operand) const { return graph_.tensors[operand.tensor]; }
  std::int64_t in(std::size_t index) const { return op_->inputs[index].columns; }
  std::int64_t out(std::size_t index) const { return op_->outputs[index].columns; }

  void check_tensor(const Tensor& tensor) {
    require(tensor.layer >= 0 && tensor.layer <= graph_.blocks + 1, "its layer is out of range");
    require(tensor.columns >= 1 && tensor.columns <= max_columns && tensor.rows >= 0 &&
                tensor.rows <= max_columns && tensor.experts >= 1 && tensor.experts <= max_experts,
            "its shape is out of range");
    require((tensor.role == Role::expert) == (tensor.experts > 1), "only routed experts are stacked");
    require((tensor.role == Role::kv) == (tensor.per == Rows::position),
            "only a KV cache has a row per position");
    require((tensor.role == Role::weight || tensor.role == Role::expert) == tensor.is_weight(),
            "only a weight has a fixed size");
    require((tensor.role == Role::input) == (&tensor == &graph_.tensors[graph_.input]),
            "a graph has one input");
    if (tensor.is_weight()) {
      parameters_ += 1.0 * tensor.experts * tensor.rows * tensor.columns;
      require(tensor.rows >= 1 && parameters_ <= max_parameters, "the weights are too many");
      require(tensor.bytes >= 1 && tensor.bytes <= 16 * tensor.values() + kib, "its size is out of range");
      require(!executable_ || tensor.bytes == tensor.type.bytes_of(tensor.values()),
              "its size is not that of its shape");
    }
    if (tensor.is_weight() || tensor.role == Role::kv) {
      require(executable_ ? tensor.type.is_plain() : tensor.type.encoding != Encoding::index,
              "its type cannot be computed with");
    } else {
      require(
          tensor.type == types::int32 || (executable_ ? tensor.type == types::fp32 : tensor.type.is_plain()),
          "its type cannot be computed with");
    }
  }

  void check_operand(const Operand& operand, bool holds_ids) const {
    require(exists(operand.tensor), "an operand is no tensor");
    const Tensor& whole = tensor(operand);
    require(whole.role == Role::activation || whole.role == Role::input, "an operand is not an activation");
    require(operand.first_column >= 0 && operand.columns >= 1 &&
                operand.first_column <= whole.columns - operand.columns,
            "an operand's columns lie outside its tensor");
    require(holds_ids == (whole.type == types::int32), "an operand has the wrong type");
    require(!holds_ids || operand.columns == whole.columns, "ids are used in part");
    require(whole.layer <= op_->layer, "an operand belongs to a later layer");
  }

  void check_operands() {
    const Kind kind = op_->kind;
    const bool binary = kind == Kind::rotary || (kind == Kind::add && op_->bias == no_tensor) ||
                        kind == Kind::expert_matmul || kind == Kind::mix_experts ||
                        (kind == Kind::activate && op_->inputs.size() == 2);
    require(op_->inputs.size() == (kind == Kind::attention ? 3U
                                   : binary                ? 2U
                                                           : 1U) &&
                op_->outputs.size() == (kind == Kind::rotary || kind == Kind::route ? 2U : 1U),
            "it has the wrong number of operands");
    for (const Operand& input : op_->inputs) {
      check_operand(input,
                    kind == Kind::embed || (kind == Kind::expert_matmul && &input == &op_->inputs.back()));
      require(kind == Kind::embed || (writers_[input.tensor] != nullptr && input.tensor != graph_.input),
              "it reads what nothing has written");
      require(tensor(input).per == tensor(op_->inputs[0]).per, "its inputs have different rows");
    }
    const Rows rows = tensor(op_->inputs[0]).per;
    const bool needs_tokens = kind == Kind::embed || kind == Kind::add_positions || kind == Kind::rotary ||
                              kind == Kind::attention || kind == Kind::last_token;
    require(!needs_tokens || rows == Rows::token, "it needs a row for each token");
    for (const Operand& output : op_->outputs) {
      check_operand(output,
                    kind == Kind::argmax || (kind == Kind::route && &output == &op_->outputs.front()));
      require(writers_[output.tensor] == nullptr && output.columns == tensor(output).columns,
              "an output is not written once and whole");
      require((output.tensor == graph_.input) == (kind == Kind::argmax), "only argmax writes the input");
      require(
          kind == Kind::argmax || tensor(output).per == (kind == Kind::last_token ? Rows::sequence : rows),
          "an output has the wrong rows");
      writers_[output.tensor] = op_;
    }
    require(op_->cache == no_tensor || kind == Kind::attention, "only attention has a cache");
  }

  const Tensor& parameter(TensorId id) const {
    require(exists(id) && graph_.tensors[id].is_weight() && graph_.tensors[id].layer <= op_->layer,
            "its weight or bias is no weight");
    return graph_.tensors[id];
  }

  void require_shape(TensorId id, std::int64_t rows, std::int64_t columns, std::int32_t experts = 1) const {
    const Tensor& found = parameter(id);
    require(found.rows == rows && found.columns == columns && found.experts == experts,
            "its weight or bias has the wrong shape");
  }

  /// A bias of `columns` may be there, or none if that is 0.
  void allow_bias(std::int64_t columns, std::int32_t experts = 1) const {
    if (op_->bias != no_tensor) require_shape(op_->bias, 1, columns, experts);
  }

  void require_no_weight(std::int64_t unexecutable_bias_columns = 0) const {
    require(op_->weight == no_tensor, "it takes no weight");
    allow_bias(executable_ ? 0 : unexecutable_bias_columns);
  }

  void require_widths(bool agree) const { require(agree, "the widths of its operands disagree"); }

  void check_kind() {
    const Attributes& settings = op_->attributes;
    require(std::isfinite(settings.scale) && std::isfinite(settings.epsilon) && settings.epsilon >= 0,
            "its scale or epsilon is out of range");
    switch (op_->kind) {
      case Kind::take_batch:
      case Kind::cross_entropy:
      case Kind::update: return require(false, "only a training graph has it");
      case Kind::custom: return require(false, "a caller's own kernel cannot be saved");
      case Kind::convolve:
      case Kind::batch_norm:
      case Kind::max_pool:
      case Kind::average_pool:
      case Kind::concat:
      case Kind::elementwise: return require(false, "only a network that takes samples has it");
      case Kind::embed:
      case Kind::add_positions: return check_table();
      case Kind::layer_norm:
      case Kind::rms_norm: {
        const std::int64_t width = parameter(op_->weight).columns;
        require_shape(op_->weight, 1, width);
        allow_bias(width);
        return require_widths(in(0) == out(0) && in(0) % width == 0);
      }
      case Kind::matmul:
        require_shape(op_->weight, settings.transposed ? in(0) : out(0),
                      settings.transposed ? out(0) : in(0));
        return allow_bias(out(0));
      case Kind::rotary: return check_rotary();
      case Kind::attention: return check_attention();
      case Kind::activate:
      case Kind::add:
      case Kind::last_token:
        // An engine may add the experts' bias in an operation of its own.
        if (op_->kind != Kind::add || op_->bias == no_tensor || executable_) {
          require_no_weight();
        } else {
          require(op_->weight == no_tensor && parameter(op_->bias).experts > 1, "it takes no weight");
        }
        return require_widths(in(0) == out(0) && op_->inputs.back().columns == out(0));
      case Kind::route:
      case Kind::expert_matmul:
      case Kind::mix_experts: return check_experts();
      case Kind::argmax:
        require_no_weight();
        require(op_->inputs[0].tensor == graph_.logits && in(0) == tensor(op_->inputs[0]).columns,
                "it does not read the logits");
        return require(in(0) <= vocabulary_, "it can choose a token that the embedding lacks");
    }
  }

  void check_table() {
    const std::int64_t rows = parameter(op_->weight).rows;
    require_shape(op_->weight, rows, out(0));
    allow_bias(0);
    if (op_->kind == Kind::embed) {
      require(op_ == graph_.operations.data() && op_->inputs[0].tensor == graph_.input && in(0) == 1,
              "it is not the first to read the input");
      vocabulary_ = rows;
      return;
    }
    require(op_->attributes.position_offset >= 0 && op_->attributes.position_offset < rows,
            "its offset is out of range");
    require_widths(in(0) == out(0));
  }

  void check_heads() const {
    const Attributes& a = op_->attributes;
    require(a.kv_heads >= 1 && a.heads >= 1 && a.heads <= max_heads && a.heads % a.kv_heads == 0 &&
                a.head_columns >= 1 && a.head_columns <= max_head_columns,
            "its heads are out of range");
    require(a.latent_columns == 0 || (a.latent_columns > 0 && !executable_),
            "latent attention cannot be executed");
    require_widths(in(0) == a.heads * a.head_columns &&
                   in(1) == (a.latent_columns > 0 ? a.latent_columns : a.kv_heads * a.head_columns));
  }

  void check_rotary() const {
    const Attributes& a = op_->attributes;
    check_heads();
    require_no_weight();
    require_widths(in(0) == out(0) && in(1) == out(1));
    require(a.rotary_columns >= 2 && a.rotary_columns <= a.head_columns &&
                a.rotary_columns == 2 * std::ssize(graph_.rotary_frequencies),
            "its turned columns do not match the heads and the frequencies");
  }

  void check_attention() {
    const Attributes& a = op_->attributes;
    check_heads();
    require_no_weight(a.heads);
    require(a.window >= 0, "its window is negative");
    require(a.value_columns >= 1 && a.value_columns <= max_head_columns &&
                (!executable_ || a.value_columns == a.head_columns),
            "its value columns are out of range");
    const bool latent = a.latent_columns > 0;
    require_widths(out(0) == a.heads * a.value_columns && (latent || in(2) == a.kv_heads * a.value_columns));
    if (op_->cache == no_tensor) return;
    require(
        exists(op_->cache) && graph_.tensors[op_->cache].role == Role::kv && writers_[op_->cache] == nullptr,
        "it has no KV cache of its own");
    const Tensor& cache = graph_.tensors[op_->cache];
    require(cache.columns == in(1) + (latent ? 0 : in(2)) &&
                (cache.rows == a.window || (cache.rows == 0 && !executable_)) && cache.layer == op_->layer,
            "its cache has the wrong shape or layer");
    writers_[op_->cache] = op_;
  }

  void check_experts() const {
    const std::int64_t used = op_->attributes.experts_used;
    require(used >= 1 && used <= max_experts, "its number of experts is out of range");
    if (op_->kind == Kind::route) {
      require_no_weight(in(0));
      return require_widths(used <= in(0) && out(0) == used && out(1) == used);
    }
    if (op_->kind == Kind::mix_experts) {
      require_no_weight();
      return require_widths(in(0) == used * out(0) && in(1) == used);
    }
    const Tensor& stack = parameter(op_->weight);
    // Only `route` writes ids that may be read here.
    const Operation& route = *writers_[op_->inputs[1].tensor];
    require(stack.experts > 1 && stack.experts == route.inputs[0].columns,
            "its router chooses among other experts");
    require_widths(in(1) == used && out(0) == used * stack.rows &&
                   (in(0) == stack.columns || in(0) == used * stack.columns));
    allow_bias(executable_ ? 0 : stack.rows, stack.experts);
  }

  const Graph& graph_;
  const std::string& where_;
  bool executable_;
  std::vector<const Operation*> writers_;
  const std::string* subject_ = nullptr;
  const Operation* op_ = nullptr;
  double parameters_ = 0;
  std::int64_t vocabulary_ = 0;
};

}  // namespace

void check_graph(const Graph& graph, const std::string& where) {
  for (const Operation& operation : graph.operations) {
    if (operation.duty == Duty::forward && operation.origin == -1) continue;
    throw bad_input(where,
                    in_quotes(operation.name) + " is not valid: only a training graph derives operations",
                    "Write the file again with spillcast.");
  }
  if (takes_samples(graph)) return check_network(graph, where);
  GraphChecker(graph, where).run();
}

}  // namespace spillcast
