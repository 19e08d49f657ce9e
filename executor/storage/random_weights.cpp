#include <algorithm>
#include <cmath>

#include "executor/kernel_terms.hpp"
#include "executor/storage/pages.hpp"
#include "executor/storage/split_mix.hpp"
#include "executor/storage/weight_files.hpp"
#include "kernels/cpu/processor.hpp"
#include "sim/schedule/schedule.hpp"

namespace spillcast {
namespace {

constexpr std::int64_t batch_values = 256 * kib;
constexpr Bytes write_bytes = 4 * mib;

/// Uniform over `middle` plus or minus `reach`.
struct Spread {
  float middle = 0;
  float reach = 0.02F;
};

/// Products keep their inputs' variance and norms stay near one, so that deep models neither fade nor blow
/// up.
std::vector<Spread> spreads_of(const Graph& graph) {
  std::vector<Spread> spreads(graph.tensors.size());
  for (const Operation& operation : graph.operations) {
    if (operation.weight == no_tensor) continue;
    const Tensor& weight = graph.tensors[operation.weight];
    const auto inputs = static_cast<float>(operation.attributes.transposed ? weight.rows : weight.columns);
    const bool norm =
        operation.kind == OperationKind::layer_norm || operation.kind == OperationKind::rms_norm;
    spreads[operation.weight] = norm ? Spread{1, 0.1F} : Spread{0, std::sqrt(3 / inputs)};
  }
  return spreads;
}

void write_random(const Tensor& weight, const Spread& spread, const FilePiece& place, const Pages& buffer,
                  Status& status) {
  SplitMix random = SplitMix::named(weight.name);
  const Bytes value_bytes = weight.type.block_bytes;
  std::vector<float> values;
  for (Bytes done = 0; done < place.bytes; done += write_bytes) {
    status.throw_if_stopped();
    const Bytes bytes = round_up(std::min(write_bytes, place.bytes - done), disk_block);
    for (Bytes filled = 0; filled < bytes; filled += std::ssize(values) * value_bytes) {
      values.resize(std::min(batch_values, (bytes - filled) / value_bytes));
      random.fill(values, spread.middle, spread.reach);
      kernels::cpu::narrow(values.data(), std::ssize(values), buffer.data() + filled,
                           precision_of(weight.type));
    }
    place.file->write(place.offset + done, buffer.data(), bytes);
    status.done += bytes;
  }
}

}  // namespace

WeightFiles WeightFiles::random(const Graph& graph, const std::string& folder, Status& status) {
  Bytes size = 0;
  for (const Tensor& tensor : graph.tensors)
    size += tensor.is_weight() ? round_up(tensor.bytes, disk_block) : 0;
  WeightFiles weights(graph);
  const DirectFile& file = weights.files_.emplace_back(DirectFile::scratch(folder, size));
  status.begin("Writing random weights", size);
  const std::vector<Spread> spreads = spreads_of(graph);
  const Pages buffer(write_bytes);
  Bytes offset = 0;
  for (std::size_t id = 0; id < graph.tensors.size(); ++id) {
    const Tensor& weight = graph.tensors[id];
    if (!weight.is_weight()) continue;
    write_random(weight, spreads[id], {&file, offset, weight.bytes}, buffer, status);
    const Bytes each = weight.bytes / weight.experts;
    for (Bytes start = 0; start < weight.bytes; start += each)
      weights.pieces_[id].push_back({&file, offset + start, each});
    offset += round_up(weight.bytes, disk_block);
  }
  return weights;
}

}  // namespace spillcast
