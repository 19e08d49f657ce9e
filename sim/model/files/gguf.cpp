#include "sim/model/files/gguf.hpp"

#include <fmt/format.h>

#include <bit>

#include "base/field.hpp"
#include "sim/model/architecture.hpp"
#include "sim/model/files/header_reader.hpp"
#include "sim/model/files/shards.hpp"

namespace spillcast {
namespace {

constexpr Bytes gguf_header_limit = 128 * mib;
constexpr std::uint64_t max_keys = 4096;
constexpr std::uint64_t longest_name = 1024;

enum class Type : std::uint32_t { u8, i8, u16, i16, u32, i32, f32, boolean, string, array, u64, i64, f64 };

struct Part {
  Value metadata = Value::object();
  std::vector<StoredTensor> tensors;
};

std::string read_name(HeaderReader& in) {
  const auto length = in.number<std::uint64_t>();
  if (length > longest_name)
    throw in.damaged(fmt::format("a name at byte {} claims {} bytes", in.position(), length));
  return std::string(in.bytes(length));
}

Value read_scalar(HeaderReader& in, Type type) {
  switch (type) {
    case Type::u8: return in.number<std::uint8_t>();
    case Type::i8: return in.number<std::int8_t>();
    case Type::u16: return in.number<std::uint16_t>();
    case Type::i16: return in.number<std::int16_t>();
    case Type::u32: return in.number<std::uint32_t>();
    case Type::i32: return in.number<std::int32_t>();
    case Type::f32: return static_cast<double>(in.number<float>());
    case Type::boolean: return in.number<std::uint8_t>() != 0;
    case Type::u64:
    case Type::i64: return in.number<std::int64_t>();
    case Type::f64: return in.number<double>();
    case Type::string: {
      const auto length = in.number<std::uint64_t>();
      if (length <= longest_name) return in.bytes(length);
      in.skip(length);
      return {};
    }
    default:
      throw in.damaged(fmt::format("a value at byte {} has the unknown type {}", in.position(),
                                   static_cast<unsigned>(type)));
  }
}

void read_entry(HeaderReader& in, Value& metadata) {
  std::string key = read_name(in);
  Type type = in.number<Type>();
  if (type != Type::array) {
    metadata.append(std::move(key), read_scalar(in, type));
    return;
  }
  type = in.number<Type>();
  const auto length = in.number<std::uint64_t>();
  if (length > static_cast<std::uint64_t>(std::min(in.file_size(), gguf_header_limit))) {
    throw in.damaged(fmt::format("the array {} claims {} items", in_quotes(key), length));
  }
  if (type != Type::string && length <= max_blocks) {
    Value items = Value::list();
    for (std::uint64_t index = 0; index < length; ++index) items.push(read_scalar(in, type));
    metadata.append(std::move(key), std::move(items));
    return;
  }
  if (type == Type::string) {
    for (std::uint64_t index = 0; index < length; ++index) in.skip(in.number<std::uint64_t>());
  } else {
    const Bytes start = in.position();
    read_scalar(in, type);
    in.skip((length - 1) * (in.position() - start));
  }
  metadata.append(key + ".length", length);
}

/// Its offset counts from the start of the data.
StoredTensor read_tensor_info(HeaderReader& in, const std::string& path) {
  StoredTensor tensor{read_name(in)};
  const auto damaged = [&](const std::string& cause) {
    return in.damaged("the tensor " + in_quotes(tensor.name) + cause);
  };
  const auto dimensions = in.number<std::uint32_t>();
  if (dimensions > 4) throw damaged(fmt::format(" claims {} dimensions", dimensions));
  for (std::uint32_t index = 0; index < dimensions; ++index)
    tensor.shape.insert(tensor.shape.begin(), in.number<std::int64_t>());
  in.check_shape(tensor);

  const auto type_number = in.number<std::uint32_t>();
  const std::optional<DataType> type = find_ggml_type(type_number);
  if (!type) {
    throw bad_input(
        printable(path),
        fmt::format("the tensor {} has the unknown type {}", in_quotes(tensor.name), type_number),
        "If the file is sound, give its config.json or catalogue name, and set model.weights_size.");
  }
  tensor.type = *type;
  const std::int64_t columns = tensor.shape.empty() ? 1 : tensor.shape.back();
  if (columns % type->block_values != 0)
    throw damaged(fmt::format(" has rows that are not whole blocks of {}", type->name));
  tensor.bytes = columns == 0 ? 0 : type->matrix_bytes(tensor.values() / columns, columns);
  tensor.offset = in.number<std::int64_t>();
  if (tensor.offset < 0 || tensor.offset > max_bytes) throw damaged(" starts past the end of any file");
  return tensor;
}

std::int64_t number_in(const Part& part, const std::string& path, std::string_view key,
                       std::int64_t fallback) {
  const std::optional<Field> found = Field(part.metadata, path).find(key);
  return found ? found->integer() : fallback;
}

Part read_part(const std::string& path) {
  HeaderReader in(path, gguf_header_limit);
  if (in.bytes(4) != "GGUF") throw in.damaged("it does not start with 'GGUF'");
  if (const auto version = in.number<std::uint32_t>(); version != 2 && version != 3) {
    throw bad_input(printable(path), fmt::format("GGUF version {} cannot be read", version),
                    "Use a little-endian file of version 2 or 3.");
  }
  const auto tensor_count = in.number<std::uint64_t>();
  const auto key_count = in.number<std::uint64_t>();
  if (tensor_count > max_stored_tensors || key_count > max_keys) {
    throw in.damaged(fmt::format("it claims {} tensors and {} keys; the limits are {} and {}", tensor_count,
                                 key_count, max_stored_tensors, max_keys));
  }
  Part part;
  for (std::uint64_t index = 0; index < key_count; ++index) read_entry(in, part.metadata);
  for (std::uint64_t index = 0; index < tensor_count; ++index)
    part.tensors.push_back(read_tensor_info(in, path));

  const std::int64_t alignment = number_in(part, path, "general.alignment", 32);
  if (!std::has_single_bit(static_cast<std::uint64_t>(alignment)))
    throw in.damaged("its alignment is no power of two");
  for (StoredTensor& tensor : part.tensors) {
    if (tensor.offset % alignment != 0)
      throw in.damaged("the tensor " + in_quotes(tensor.name) + " is not aligned");
    tensor.offset += round_up(in.position(), alignment);
  }
  in.check_places(part.tensors);
  return part;
}

GgufModel read_parts(const std::string& given_path, std::int64_t count) {
  const std::vector<std::string> paths = shards_of(given_path);
  if (std::ssize(paths) != count) {
    throw bad_input(printable(given_path),
                    fmt::format("it is one of {} parts, but its name does not lead to the others", count),
                    fmt::format("Name the parts NAME-00001-of-{:05}.gguf and so on.", count));
  }
  require_shards(paths);
  const std::string fix = "Download all parts of one model again.";
  GgufModel model;
  std::int64_t promised = 0;
  for (const std::string& path : paths) {
    Part part = read_part(path);
    const std::int64_t index = std::ssize(model.checkpoint.files);
    if (number_in(part, path, "split.no", -1) != index || number_in(part, path, "split.count", 1) != count) {
      throw bad_input(printable(path),
                      fmt::format("its header does not say that it is part {} of {}", index + 1, count), fix);
    }
    append_file(model.checkpoint, path, std::move(part.tensors));
    if (index > 0) continue;
    promised = number_in(part, path, "split.tensors.count", 0);
    model.metadata = std::move(part.metadata);
  }
  if (promised != std::ssize(model.checkpoint.tensors)) {
    throw bad_input(printable(paths[0]),
                    fmt::format("it promises {} tensors, but the parts hold {}", promised,
                                model.checkpoint.tensors.size()),
                    fix);
  }
  return model;
}

}  // namespace

GgufModel read_gguf(const std::string& path) {
  Part part = read_part(path);
  if (const std::int64_t count = number_in(part, path, "split.count", 1); count > 1)
    return read_parts(path, count);
  GgufModel model{std::move(part.metadata)};
  append_file(model.checkpoint, path, std::move(part.tensors));
  return model;
}

}  // namespace spillcast
