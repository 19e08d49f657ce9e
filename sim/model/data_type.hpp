#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace spillcast {

/// How values are stored, as far as a kernel's speed depends on it.
enum class Encoding : std::uint8_t {
  fp32,
  fp16,
  bf16,
  fp8,
  scaled,    // small integers or floats with a scale per block: int8, int4, nf4, mxfp4, q4_0, q4_k...
  codebook,  // looked up in a table, which is slow on a CPU: iq1, iq2, iq3, trellis types
  index,     // token ids and expert numbers
};

/// The type of one tensor. A whole file's mix, such as q4_k_m, is not one.
struct DataType {
  std::string_view name;  // points into the static table
  Encoding encoding = Encoding::fp16;
  std::int32_t block_values = 1;
  std::int32_t block_bytes = 2;
  /// A scale that each row has beside its blocks, in some of ik_llama.cpp's types.
  std::int32_t row_bytes = 0;

  double bits() const { return 8.0 * block_bytes / block_values; }
  Bytes bytes_of(std::int64_t values) const { return ceil_div(values, block_values) * block_bytes; }
  Bytes matrix_bytes(std::int64_t rows, std::int64_t columns) const {
    return rows * (bytes_of(columns) + row_bytes);
  }
  /// Whether it is fp32, fp16 or bf16.
  bool is_plain() const { return encoding <= Encoding::bf16; }
  bool operator==(const DataType& other) const { return name == other.name; }
};

namespace types {
inline constexpr DataType fp32{"fp32", Encoding::fp32, 1, 4};
inline constexpr DataType fp16{"fp16", Encoding::fp16, 1, 2};
inline constexpr DataType bf16{"bf16", Encoding::bf16, 1, 2};
inline constexpr DataType int32{"int32", Encoding::index, 1, 4};
}  // namespace types

/// Takes any letter case, and other programs' spellings such as "f16" and "bfloat16".
std::optional<DataType> find_data_type(std::string_view name);
/// By the number that a GGUF file stores.
std::optional<DataType> find_ggml_type(std::uint32_t number);
/// For a name that is known to be in the table.
DataType data_type(std::string_view name);
/// Of the types that can hold weights or a KV cache.
std::vector<std::string> data_type_names();

}  // namespace spillcast
