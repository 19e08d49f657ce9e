#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/architecture.hpp"

namespace spillcast {

/// The tensor types that llama-quantize, or ik_llama.cpp's, chooses for a whole file such as q4_k_m.
class GgmlMix {
 public:
  /// `name` is in lower case.
  static std::optional<GgmlMix> find(std::string_view name);

  const std::string& name() const { return name_; }
  /// For one of the matrices that it quantises.
  DataType type_of(const Tensor& matrix, const Architecture& model) const;

 private:
  std::string name_;
  DataType base_;
  bool interleaved_ = false;
  /// Numbers in the table of rules, each with its type.
  std::vector<std::pair<std::size_t, DataType>> rules_;
};

/// What llama-quantize stores in place of `type` where a row is not made of whole blocks.
DataType fit_to_row(DataType type, std::int64_t columns);

/// Of the mixes that are not named after a tensor type.
std::vector<std::string> ggml_mix_names();
/// By a GGUF file's `general.file_type`. Empty if unknown.
std::string_view ggml_mix_name(std::int64_t file_type);

/// "attn_q" for "blk.7.attn_q.weight".
std::string_view module_of(const Tensor& weight);

}  // namespace spillcast
