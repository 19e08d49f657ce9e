#include "sim/model/onnx/onnx_weights.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "sim/model/network/network.hpp"

namespace spillcast::onnx {
namespace {

namespace fs = std::filesystem;

std::string data_file(const std::string& path, const Constant& constant) {
  if (constant.location.empty()) return path;
  const fs::path location = fs::path(constant.location).lexically_normal();
  if (location.is_absolute() || *location.begin() == ".." ||
      constant.location.find('\0') != std::string::npos) {
    throw bad_input(printable(path),
                    fmt::format("the data of {} lies outside the model's folder, in {}",
                                in_quotes(constant.name), in_quotes(constant.location)),
                    "Save the model again with its external data beside it.");
  }
  return fs::path(path).parent_path() / location;
}

/// Why the tensors cannot be read from their files, or empty.
std::string problem_with(const Checkpoint& checkpoint) {
  std::vector<Bytes> ends(checkpoint.files.size());
  for (const StoredTensor& tensor : checkpoint.tensors)
    ends[tensor.file] = std::max(ends[tensor.file], tensor.offset + tensor.bytes);
  for (std::size_t file = 0; file < ends.size(); ++file) {
    std::error_code error;
    const auto size = static_cast<Bytes>(fs::file_size(checkpoint.files[file], error));
    if (error || size < ends[file])
      return fmt::format("The weights' file '{}' is {}", printable(checkpoint.files[file]),
                         error ? "missing" : "cut short");
  }
  return "";
}

}  // namespace

void locate_weights(const std::string& path, const std::unordered_map<std::string, const Constant*>& stored,
                    Model& model) {
  Checkpoint checkpoint{.files = {path}};
  std::unordered_map<std::string, std::int32_t> files{{path, 0}};
  std::string problem;
  for (const Tensor& weight : model.graph.tensors) {
    if (!weight.is_weight()) continue;
    for (const std::string& name : stored_parts(weight)) {
      const auto found = stored.find(name);
      const Constant* constant = found == stored.end() ? nullptr : found->second;
      if (constant == nullptr || !constant->type || !constant->offset) {
        if (problem.empty())
          problem = "The file does not hold " + in_quotes(name) + " as plain fp32, fp16 or bf16 values";
        continue;
      }
      const auto [file, is_new] =
          files.try_emplace(data_file(path, *constant), static_cast<std::int32_t>(files.size()));
      if (is_new) checkpoint.files.push_back(file->first);
      checkpoint.tensors.push_back({name, *constant->type, constant->shape, file->second, *constant->offset,
                                    constant->type->bytes_of(values_in(constant->shape))});
    }
  }
  if (!checkpoint.tensors.empty()) model.weights = main_type(checkpoint).name;
  if (problem.empty()) problem = problem_with(checkpoint);
  if (problem.empty()) {
    model.checkpoint = std::move(checkpoint);
  } else {
    model.warnings.push_back(problem + ". Predictions need only shapes, but a run would use random weights.");
  }
}

}  // namespace spillcast::onnx
