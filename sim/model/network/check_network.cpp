#include "sim/model/network/check_network.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "sim/model/network/network_writer.hpp"

namespace spillcast {
namespace {

using Kind = OperationKind;

/// Every window starts before the far edge, or within as much padding as any reader accepts.
bool slides(const Stride& axis, std::int64_t length, std::int64_t places) {
  const auto sane = [](std::int64_t number, std::int64_t least) {
    return number >= least && number <= max_window;
  };
  return sane(axis.size, 1) && sane(axis.step, 1) && sane(axis.dilation, 1) && sane(axis.padding, 0) &&
         (places - 1) * axis.step < length + axis.padding + max_window;
}

class NetworkChecker {
 public:
  NetworkChecker(const Graph& graph, const std::string& where)
      : graph_(graph),
        where_(where),
        executable_(graph.not_executable.empty()),
        written_(graph.tensors.size()) {}

  void run() {
    require(!graph_.operations.empty() && exists(graph_.logits), "it has no operations or no output");
    require(graph_.blocks == std::max(0, graph_.operations.back().layer - 1),
            "its number of blocks is wrong");
    std::unordered_set<std::string_view> names;
    for (const Tensor& tensor : graph_.tensors) {
      subject_ = tensor.name;
      require(names.insert(tensor.name).second, "two tensors have this name");
      check_tensor(tensor);
    }
    written_[graph_.input] = true;
    std::int32_t layer = 0;
    for (const Operation& operation : graph_.operations) {
      subject_ = operation.name;
      require(operation.layer == layer || operation.layer == layer + 1, "it is out of the order of layers");
      layer = operation.layer;
      check_operands(operation);
      require(agrees(operation), "it does not agree with the shapes of its tensors");
    }
    require(written_[graph_.logits], "nothing writes the output");
  }

 private:
  void require(bool holds, const char* cause) const {
    if (!holds)
      throw bad_input(where_, in_quotes(subject_) + " is not valid: " + cause,
                      "Write the file again with spillcast.");
  }

  bool exists(TensorId id) const { return id >= 0 && id < std::ssize(graph_.tensors); }

  void check_tensor(const Tensor& tensor) const {
    const ImageShape& image = tensor.image;
    const double values = static_cast<double>(tensor.rows) * static_cast<double>(tensor.columns);
    require(tensor.layer >= 0 && tensor.layer <= graph_.blocks + 1 && tensor.experts == 1 &&
                tensor.columns >= 1 && tensor.columns <= max_network_weight && values <= max_network_weight,
            "its layer or shape is out of range");
    require(image == ImageShape{} ||
                (std::min({image.channels, image.height, image.width}) >= 1 &&
                 1.0 * image.channels * image.height * image.width == static_cast<double>(tensor.columns)),
            "its image does not fill its columns");
    const Role role = &tensor == &graph_.tensors[graph_.input] ? Role::input
                      : tensor.is_weight()                     ? Role::weight
                                                               : Role::activation;
    require(tensor.role == role && (tensor.is_weight() || tensor.per == Rows::sequence),
            "it has the wrong role or rows");
    if (!tensor.is_weight())
      return require(executable_ ? tensor.type == types::fp32 : tensor.type.is_plain(),
                     "its type cannot be computed with");
    require(tensor.rows >= 1 && tensor.bytes >= 1 && tensor.bytes <= 16 * tensor.values() + kib &&
                (!executable_ ||
                 (tensor.type.is_plain() && tensor.bytes == tensor.type.bytes_of(tensor.values()))),
            "its size is not that of its shape and type");
  }

  void check_operands(const Operation& operation) {
    require(!operation.inputs.empty() && operation.outputs.size() == 1,
            "it has the wrong number of operands");
    const auto is_part = [&](const Operand& operand, bool whole) {
      if (!exists(operand.tensor) || graph_.tensors[operand.tensor].is_weight()) return false;
      const std::int64_t columns = graph_.tensors[operand.tensor].columns;
      return operand.first_column >= 0 && operand.columns >= (whole ? columns : 1) &&
             operand.first_column <= columns - operand.columns;
    };
    for (const Operand& input : operation.inputs)
      require(is_part(input, operation.kind != Kind::attention) && written_[input.tensor],
              "it reads what nothing has written");
    const Operand& output = operation.outputs[0];
    require(is_part(output, true) && !written_[output.tensor], "its output is not written once and whole");
    written_[output.tensor] = true;
    for (const TensorId id : {operation.weight, operation.bias, operation.cache})
      require(id == no_tensor || (exists(id) && graph_.tensors[id].is_weight()),
              "its weight or bias is no weight");
    require((operation.cache != no_tensor) == (operation.kind == Kind::batch_norm),
            "only a batch norm has statistics");
    require(std::isfinite(operation.attributes.epsilon) && operation.attributes.epsilon >= 0,
            "its epsilon is out of range");
  }

  bool has_shape(TensorId id, std::int64_t rows, std::int64_t columns) const {
    return id != no_tensor && graph_.tensors[id].rows == rows && graph_.tensors[id].columns == columns;
  }

  bool agrees(const Operation& op) const {
    const Attributes& set = op.attributes;
    const Tensor& x = graph_.tensors[op.inputs[0].tensor];
    const Tensor& y = graph_.tensors[op.outputs[0].tensor];
    const auto as_wide = [&](const Operand& input) { return input.columns == y.columns; };
    const auto streams = [&](std::size_t count) {
      return op.inputs.size() == count && std::ranges::all_of(op.inputs, as_wide);
    };
    const bool windowed = op.inputs.size() == 1 && x.image.channels > 0 && y.image.channels > 0 &&
                          slides(set.down, x.image.height, y.image.height) &&
                          slides(set.across, x.image.width, y.image.width);
    if (op.kind == Kind::elementwise) return !executable_;
    if (op.weight != no_tensor) return op.inputs.size() == 1 && agrees_with_weight(op, x, y, windowed);
    if (op.bias != no_tensor) return false;
    std::int64_t joined = 0;
    for (const Operand& input : op.inputs) joined += input.columns;
    switch (op.kind) {
      case Kind::activate: return streams(1);
      case Kind::add: return streams(2);
      case Kind::concat: return joined == y.columns;
      case Kind::max_pool:
      case Kind::average_pool: return windowed && x.image.channels == y.image.channels;
      case Kind::attention:
        return !executable_ && streams(3) && set.heads >= 1 && set.head_columns >= 1 &&
               set.kv_heads == set.heads && set.value_columns == set.head_columns &&
               y.columns % (std::int64_t{set.heads} * set.head_columns) == 0;
      default: return false;
    }
  }

  bool agrees_with_weight(const Operation& op, const Tensor& x, const Tensor& y, bool windowed) const {
    const Attributes& set = op.attributes;
    const Tensor& weight = graph_.tensors[op.weight];
    const auto biased = [&](std::int64_t columns) {
      return op.bias == no_tensor || has_shape(op.bias, 1, columns);
    };
    const bool norms = weight.rows == 1 && x.columns == y.columns && x.columns % weight.columns == 0 &&
                       biased(weight.columns);
    const std::int64_t inputs = set.transposed ? weight.rows : weight.columns;
    const std::int64_t outputs = set.transposed ? weight.columns : weight.rows;
    switch (op.kind) {
      case Kind::convolve:
        return windowed && set.groups >= 1 && x.image.channels % set.groups == 0 &&
               weight.rows % set.groups == 0 && weight.rows == y.image.channels && biased(weight.rows) &&
               weight.image == ImageShape{x.image.channels / set.groups, set.down.size, set.across.size};
      case Kind::matmul:
        return x.columns % inputs == 0 && y.columns % outputs == 0 &&
               x.columns / inputs == y.columns / outputs && biased(outputs) &&
               (!executable_ || x.columns == inputs);
      case Kind::batch_norm: return norms && op.bias != no_tensor && has_shape(op.cache, 2, weight.columns);
      case Kind::layer_norm: return norms;
      default: return false;
    }
  }

  const Graph& graph_;
  const std::string& where_;
  bool executable_;
  std::vector<bool> written_;
  std::string_view subject_ = "the graph";
};

}  // namespace

void check_network(const Graph& graph, const std::string& where) {
  NetworkChecker(graph, where).run();
}

}  // namespace spillcast
