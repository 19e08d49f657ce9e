#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/model/network/network_writer.hpp"

namespace spillcast::onnx {

/// Larger tensors are weights, whose values are never read. Smaller ones may be shapes or settings.
inline constexpr std::int64_t most_known_values = 64;
inline constexpr std::size_t most_axes = 8;

using Numbers = std::vector<double>;

/// A TensorProto, without its data.
struct Constant {
  std::string name;
  Extents shape;
  /// Empty unless it is fp32, fp16 or bf16.
  std::optional<DataType> type;
  bool is_integer = false;
  std::optional<Numbers> numbers;
  /// The file beside the model that holds its data, or empty for the model's own.
  std::string location;
  /// Where its values lie side by side, if they do.
  std::optional<Bytes> offset;
};

struct Attribute {
  Numbers numbers;
  std::string text;
  std::optional<Constant> tensor;
};

struct Node {
  std::string name;
  /// With its domain, unless that is ONNX's own: "Conv", "com.microsoft.FusedConv".
  std::string type;
  /// An empty name is an optional one that is left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
};

struct Port {
  std::string name;
  /// 0 for an axis whose size is left open.
  Extents shape;
  bool holds_ids = false;
};

struct File {
  std::vector<Node> nodes;
  std::vector<Constant> initializers;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// Never touches the pages that hold weights, and never enters a nested graph. Throws bad input.
File read_onnx_file(const std::string& path);

}  // namespace spillcast::onnx
