#include "sim/model/files/safetensors.hpp"

#include <fmt/format.h>

#include <set>

#include "sim/model/files/header_reader.hpp"
#include "sim/model/files/shards.hpp"

namespace spillcast {
namespace {

constexpr Bytes header_limit = 16 * mib;

StoredTensor read_tensor(const HeaderReader& in, const std::string& name, const Field& entry) {
  const Field type_name = entry.at("dtype");
  const std::optional<DataType> type = find_data_type(type_name.text());
  if (!type || type->block_values != 1) {
    throw type_name.error("unknown type " + in_quotes(type_name.text()),
                          "If the file is sound, give its config.json, and set model.weights_size.");
  }
  StoredTensor tensor{name, *type};
  for (const Field& length : entry.at("shape").items()) tensor.shape.push_back(length.integer());
  in.check_shape(tensor);
  tensor.bytes = type->bytes_of(tensor.values());
  const std::vector<Field> range = entry.at("data_offsets").items();
  if (range.size() != 2 || range[1].integer() - range[0].integer() != tensor.bytes) {
    throw in.damaged(fmt::format("the offsets of the tensor {} do not span the {} bytes of its shape",
                                 in_quotes(name), tensor.bytes));
  }
  tensor.offset = in.position() + range[0].integer();
  return tensor;
}

std::vector<StoredTensor> read_header(const std::string& path) {
  HeaderReader in(path, header_limit);
  const Value header = parse_json(in.bytes(in.number<std::uint64_t>()), path);
  std::vector<StoredTensor> tensors;
  for (const auto& [name, entry] : Field(header, path).members()) {
    if (name != "__metadata__") tensors.push_back(read_tensor(in, name, entry));
  }
  if (tensors.empty()) throw in.damaged("it lists no tensors");
  in.check_places(tensors);
  return tensors;
}

}  // namespace

Checkpoint read_safetensors(const std::vector<std::string>& paths) {
  require_shards(paths);
  Checkpoint checkpoint;
  for (const std::string& path : paths) append_file(checkpoint, path, read_header(path));
  return checkpoint;
}

Checkpoint read_safetensors_index(const Field& index, const std::string& folder) {
  const std::string fix = "Download the index and its files again.";
  const Field map = index.at("weight_map");
  const std::vector<std::pair<std::string, Field>> places = map.members();
  std::set<std::string> paths;
  for (const auto& [name, file] : places) {
    if (file.text().find('/') != std::string::npos)
      throw file.error(in_quotes(file.text()) + " is in another folder", fix);
    paths.insert(folder + file.text());
  }
  if (paths.empty() || std::ssize(paths) > max_shards) {
    throw map.error(fmt::format("it names {} files, and the limits are 1 and {}", paths.size(), max_shards),
                    fix);
  }
  Checkpoint checkpoint = read_safetensors({paths.begin(), paths.end()});
  const CheckpointIndex stored = index_checkpoint(checkpoint);
  for (const auto& [name, file] : places) {
    if (!stored.contains(name)) throw file.error(in_quotes(file.text()) + " does not hold this tensor", fix);
  }
  return checkpoint;
}

}  // namespace spillcast
