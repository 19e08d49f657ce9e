#include "sim/model/checkpoint.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace spillcast {

std::int64_t StoredTensor::values() const {
  std::int64_t product = 1;
  for (const std::int64_t length : shape) product *= length;
  return product;
}

CheckpointIndex index_checkpoint(const Checkpoint& checkpoint) {
  CheckpointIndex index(checkpoint.tensors.size());
  for (const StoredTensor& tensor : checkpoint.tensors) {
    if (index.emplace(tensor.name, &tensor).second) continue;
    throw bad_input(printable(checkpoint.files[tensor.file]),
                    "the tensor " + in_quotes(tensor.name) + " is stored twice",
                    "Download or convert the model again.");
  }
  return index;
}

const StoredTensor* find_stored(const CheckpointIndex& index, std::string_view name) {
  auto found = index.find(name);
  for (const std::string_view prefix : {"model.", "transformer."}) {
    if (found == index.end() && name.starts_with(prefix)) found = index.find(name.substr(prefix.size()));
  }
  if (found == index.end()) found = index.find("language_model." + std::string(name));
  return found == index.end() ? nullptr : found->second;
}

std::string stored_name(const Tensor& weight, std::int32_t expert) {
  std::string name = weight.stored_as;
  if (const std::size_t place = name.find("{}"); place != std::string::npos) {
    name.replace(place, 2, std::to_string(expert));
  }
  return name;
}

CheckpointCounts count_checkpoint(const Checkpoint& checkpoint) {
  CheckpointCounts counts;
  std::set<std::string_view> layers;
  const auto is_number = [](std::string_view part) {
    return !part.empty() && part.find_first_not_of("0123456789") == part.npos;
  };
  for (const StoredTensor& tensor : checkpoint.tensors) {
    counts.values += tensor.values();
    counts.bytes += tensor.bytes;
    const std::vector<std::string_view> parts = split(tensor.name, '.');
    if (const auto number = std::find_if(parts.begin(), parts.end(), is_number); number != parts.end())
      layers.insert(*number);
    counts.has_experts |=
        tensor.name.find("experts") != std::string::npos || tensor.name.find("_exps") != std::string::npos;
  }
  counts.layers = std::ssize(layers);
  return counts;
}

DataType main_type(const Checkpoint& checkpoint) {
  std::map<std::string_view, Bytes> totals;
  for (const StoredTensor& tensor : checkpoint.tensors) totals[tensor.type.name] += tensor.bytes;
  const auto smaller = [](const auto& a, const auto& b) { return a.second < b.second; };
  return data_type(std::max_element(totals.begin(), totals.end(), smaller)->first);
}

}  // namespace spillcast
