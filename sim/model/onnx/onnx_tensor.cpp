#include "sim/model/onnx/onnx_tensor.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace spillcast::onnx {
namespace {

// Of TensorProto.DataType.
constexpr int float32 = 1;
constexpr int int32 = 6;
constexpr int int64 = 7;
constexpr int boolean = 9;
constexpr int float16 = 10;
constexpr int float64 = 11;
constexpr int bfloat16 = 16;

void append(Numbers& numbers, double number) {
  if (std::ssize(numbers) >= 16 * most_known_values) throw Unreadable{"a list of more than 1,024 settings"};
  numbers.push_back(number);
}

template <class Number>
std::optional<Numbers> unpack(std::string_view bytes, std::size_t count) {
  if (bytes.size() != count * sizeof(Number)) return {};
  Numbers numbers(count);
  for (std::size_t index = 0; index < count; ++index) {
    Number number;
    std::memcpy(&number, bytes.data() + index * sizeof number, sizeof number);
    numbers[index] = static_cast<double>(number);
  }
  return numbers;
}

std::optional<Numbers> unpack(std::string_view bytes, int type, std::size_t count) {
  switch (type) {
    case float32: return unpack<float>(bytes, count);
    case float64: return unpack<double>(bytes, count);
    case int32: return unpack<std::int32_t>(bytes, count);
    case int64: return unpack<std::int64_t>(bytes, count);
    case boolean: return unpack<std::uint8_t>(bytes, count);
    default: return {};
  }
}

void read_external(Message entry, Constant& constant) {
  std::string key;
  std::string value;
  while (entry.next()) {
    switch (entry.key()) {
      case nested(1): key = entry.bytes(); break;
      case nested(2): value = entry.bytes(); break;
      default: break;
    }
  }
  Bytes& offset = constant.offset ? *constant.offset : constant.offset.emplace(0);
  if (key == "location") constant.location = value;
  if (key != "offset") return;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), offset);
  if (error != std::errc() || offset < 0 || offset > max_bytes)
    throw Unreadable{"a tensor at the offset " + in_quotes(value)};
}

/// The values that stand in typed fields, as older exporters write them.
Numbers listed_numbers(Message message) {
  Numbers numbers;
  while (message.next()) {
    switch (message.field()) {
      case 4: append_floats(message, numbers); break;
      case 5:
      case 7: append_integers(message, numbers); break;
      default: break;
    }
  }
  return numbers;
}

Extents checked_shape(const Numbers& extents, const std::string& name) {
  double values = 1;
  for (const double extent : extents) values *= std::max(extent, 1.0);
  if (extents.size() > most_axes || values > 1e12 ||
      std::ranges::any_of(extents, [](double one) { return one < 0; }))
    throw Unreadable{"a tensor, " + in_quotes(name) + ", past the limits of 8 axes and 1e+12 values"};
  return {extents.begin(), extents.end()};
}

}  // namespace

void append_integers(const Message& message, Numbers& numbers) {
  if (message.key() == whole(message.field())) return append(numbers, static_cast<double>(message.integer()));
  for (std::string_view packed = message.bytes(); !packed.empty();)
    append(numbers, static_cast<double>(static_cast<std::int64_t>(take_varint(packed))));
}

void append_floats(const Message& message, Numbers& numbers) {
  for (std::string_view packed = message.bytes(); packed.size() >= sizeof(float);
       packed.remove_prefix(sizeof(float))) {
    float number = 0;
    std::memcpy(&number, packed.data(), sizeof number);
    append(numbers, number);
  }
}

Constant read_constant(Message message, const char* file_start) {
  const Message from_start = message;
  Constant constant;
  Numbers extents;
  int type = 0;
  std::string_view data;
  while (message.next()) {
    switch (message.key()) {
      case whole(1):
      case nested(1): append_integers(message, extents); break;
      case whole(2): type = static_cast<int>(message.integer()); break;
      case nested(8): constant.name = message.bytes(); break;
      // Packed floats lie just as raw ones do.
      case nested(4):
      case nested(9): data = message.bytes(); break;
      case nested(13): read_external(message.message(), constant); break;
      default: break;
    }
  }
  constant.shape = checked_shape(extents, constant.name);
  constant.is_integer = type == int32 || type == int64 || type == boolean;
  if (type == float32) constant.type = types::fp32;
  if (type == float16) constant.type = types::fp16;
  if (type == bfloat16) constant.type = types::bf16;
  if (!constant.location.empty()) return constant;

  const std::int64_t count = values_in(constant.shape);
  constant.offset.reset();
  if (constant.type && !data.empty()) {
    if (static_cast<Bytes>(data.size()) != constant.type->bytes_of(count))
      throw Unreadable{"a tensor, " + in_quotes(constant.name) + ", whose data does not fill its shape"};
    constant.offset = data.data() - file_start;
  }
  if (count > most_known_values) return constant;
  constant.numbers = data.empty() ? listed_numbers(from_start) : unpack(data, type, count);
  if (constant.numbers && std::ssize(*constant.numbers) != count) constant.numbers.reset();
  return constant;
}

}  // namespace spillcast::onnx
