#pragma once

#include <optional>
#include <string>

#include "sim/model/config.hpp"
#include "sim/model/model_choice.hpp"
#include "sim/model/weights/ggml_mix.hpp"

namespace spillcast {

/// How a whole model is stored: which type each of its weights gets.
struct WeightFormat {
  std::string name;
  /// Of the blocks' matrices, unless a mix decides.
  DataType type;
  /// Of what is not quantised.
  DataType rest = types::fp16;
  std::optional<GgmlMix> mix;
  /// Vectors, routers and position tables are fp32, as in a GGUF file.
  bool as_gguf = false;

  DataType type_of(const Tensor& weight, const Architecture& model) const;
};

/// `half` is the 16-bit type for what the format leaves unquantised. Empty if the name is unknown.
std::optional<WeightFormat> find_weight_format(std::string_view name, DataType half, bool as_gguf);
Error unknown_format(const TypedName& name);

/// The name of the format that a configuration's `quantization_config` describes, or empty if it has none.
/// Throws bad input for a method that is not modelled.
std::string quantized_format(const Config& config);

void set_type(Tensor& weight, DataType type);
/// Whether it is one of the large matrices, which a format may quantise.
bool is_matrix(const Tensor& weight);

}  // namespace spillcast
