#include "executor/samples/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text.hpp"
#include "base/value.hpp"
#include "executor/kernel_terms.hpp"
#include "executor/storage/disk_mover.hpp"
#include "executor/storage/npy.hpp"
#include "executor/storage/split_mix.hpp"
#include "kernels/cpu/processor.hpp"
#include "sim/model/network/network.hpp"

namespace spillcast {
namespace {

constexpr std::int64_t part_values = 256 * kib;

/// Calls `body(offset in the tensor, values)` for each part of a parameter, in order.
template <class Body>
void for_parts(const Parameter& parameter, const Body& body) {
  std::vector<float> values;
  for (std::int64_t done = 0; done < parameter.values; done += part_values) {
    values.resize(std::min(part_values, parameter.values - done));
    body(4 * (parameter.first_value + done), std::span(values));
  }
}

const StoredTensor& stored_for(const Parameter& parameter, const Checkpoint& checkpoint,
                               const CheckpointIndex& index) {
  const std::string fix = "Give weights that were saved from this model, at this image size.";
  const StoredTensor* stored = find_stored(index, parameter.name);
  // As PyTorch's DataParallel and compile name them.
  for (const char* prefix : {"module.", "_orig_mod."}) {
    if (stored == nullptr) stored = find_stored(index, prefix + parameter.name);
  }
  if (stored == nullptr)
    throw bad_input(printable(checkpoint.files.front()),
                    "the tensor " + in_quotes(parameter.name) + " is missing", fix);
  const std::string where = printable(checkpoint.files[stored->file]) + ", tensor " + in_quotes(stored->name);
  const auto sides = [](std::vector<std::int64_t> shape) {
    std::erase(shape, 1);
    return shape;
  };
  if (sides(stored->shape) != sides(parameter.shape)) {
    throw bad_input(where,
                    fmt::format("its shape is {}, but the model needs {}", npy_shape_text(stored->shape),
                                npy_shape_text(parameter.shape)),
                    fix);
  }
  if (stored->type != types::fp32 && stored->type != types::fp16 && stored->type != types::bf16)
    throw bad_input(where, fmt::format("its type is {}", stored->type.name),
                    "Save it as fp32, fp16 or bf16.");
  return *stored;
}

std::string header_of(const std::vector<Parameter>& parameters, std::int64_t steps) {
  Value header = Value::object();
  header.append(
      "__metadata__",
      Value::object().set("format", "pt").set("spillcast_version", "1").set("steps", std::to_string(steps)));
  Bytes offset = 0;
  for (const Parameter& parameter : parameters) {
    Value shape = Value::list();
    for (const std::int64_t side : parameter.shape) shape.push(side);
    const Bytes end = offset + 4 * parameter.values;
    header.append(parameter.name, Value::object()
                                      .set("dtype", "F32")
                                      .set("shape", std::move(shape))
                                      .set("data_offsets", Value::list().push(offset).push(end)));
    offset = end;
  }
  std::string text = to_json(header, 0);
  text.resize(round_up(std::ssize(text), 8), ' ');
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + text;
}

}  // namespace

std::vector<Parameter> parameters_of(const Graph& graph) {
  std::vector<Parameter> parameters;
  std::vector<bool> listed(graph.tensors.size());
  const auto add = [&](TensorId id, std::vector<std::int64_t> shape, float middle, float reach) {
    if (id == no_tensor || listed[id]) return;
    listed[id] = true;
    const Tensor& tensor = graph.tensors[id];
    const std::vector<std::string> names = stored_parts(tensor);
    const std::int64_t values = tensor.values() / std::ssize(names);
    if (shape.empty()) shape = {values};
    // The second part is the running variance, which starts at one.
    for (std::int64_t part = 0; part < std::ssize(names); ++part)
      parameters.push_back({names[part], shape, id, part * values, values, part == 0 ? middle : 1, reach});
  };
  for (const Operation& operation : graph.operations) {
    if (operation.weight == no_tensor) continue;
    const Tensor& weight = graph.tensors[operation.weight];
    if (operation.kind != OperationKind::convolve && operation.kind != OperationKind::matmul) {
      add(operation.weight, {}, 1, 0);
      add(operation.bias, {}, 0, 0);
      add(operation.cache, {}, 0, 0);
      continue;
    }
    const auto& [channels, height, width] = weight.image;
    const float reach =
        1 / std::sqrt(static_cast<float>(operation.attributes.transposed ? weight.rows : weight.columns));
    using Extents = std::vector<std::int64_t>;
    add(operation.weight,
        channels > 0 ? Extents{weight.rows, channels, height, width} : Extents{weight.rows, weight.columns},
        0, reach);
    add(operation.bias, {}, 0, reach);
  }
  return parameters;
}

void check_parameters(const std::vector<Parameter>& parameters, const Checkpoint& checkpoint) {
  if (checkpoint.files.empty()) return;
  const CheckpointIndex index = index_checkpoint(checkpoint);
  for (const Parameter& parameter : parameters) stored_for(parameter, checkpoint, index);
}

void load_parameters(const std::vector<Parameter>& parameters, const Checkpoint& checkpoint,
                     std::uint64_t seed, const Binding& binding, Status& status) {
  const CheckpointIndex index = index_checkpoint(checkpoint);
  DiskMover mover(status);
  status.begin("Loading weights", std::ssize(parameters));
  for (const Parameter& parameter : parameters) {
    const auto keep = [&](Bytes offset, std::span<float> values) {
      binding.write_home(parameter.tensor, offset, std::as_bytes(values), mover);
    };
    if (checkpoint.files.empty()) {
      SplitMix random{SplitMix::named(parameter.name).state ^ SplitMix{seed}.next()};
      for_parts(parameter, [&](Bytes offset, std::span<float> values) {
        random.fill(values, parameter.middle, parameter.reach);
        keep(offset, values);
      });
    } else {
      const StoredTensor& stored = stored_for(parameter, checkpoint, index);
      const DirectFile file = DirectFile::open(checkpoint.files[stored.file]);
      FilePiece piece{&file, stored.offset};
      std::vector<std::byte> bytes;
      for_parts(parameter, [&](Bytes offset, std::span<float> values) {
        piece = {&file, piece.offset + piece.bytes, stored.type.bytes_of(std::ssize(values))};
        bytes.resize(piece.bytes);
        mover.read({&piece, 1}, bytes.data());
        kernels::cpu::widen({bytes.data(), precision_of(stored.type)}, std::ssize(values), values.data());
        keep(offset, values);
      });
    }
    ++status.done;
    status.throw_if_stopped();
  }
}

void save_parameters(const std::vector<Parameter>& parameters, const Binding& binding,
                     const std::string& path, std::int64_t steps) {
  // A run that was told to stop saves all the same.
  const Status unstoppable;
  DiskMover mover(unstoppable);
  AtomicFile file(path);
  file.write(header_of(parameters, steps));
  for (const Parameter& parameter : parameters) {
    for_parts(parameter, [&](Bytes offset, std::span<float> values) {
      binding.read_home(parameter.tensor, offset, std::as_writable_bytes(values), mover);
      if (!std::ranges::all_of(values, [](float value) { return std::isfinite(value); })) {
        throw failure(
            fmt::format("step {}", steps),
            in_quotes(parameter.name) + " is no longer finite, so " + printable(path) + " is left as it was",
            "Lower job.learning_rate, or scale the data to about 1.");
      }
      file.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
    });
  }
  file.commit();
}

}  // namespace spillcast
