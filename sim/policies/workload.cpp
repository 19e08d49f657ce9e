#include "sim/policies/workload.hpp"

#include <algorithm>
#include <numeric>

#include "sim/model/network/network.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// Smaller pieces would spend a visible share of their time on a launch or on a disk request.
constexpr Bytes smallest_tile = 8 * mib;
constexpr std::int64_t most_tiles = 16;
/// Whole tensor-core tiles and whole disk blocks.
constexpr std::int64_t tile_row_multiple = 256;

/// Branches may cross from layer to layer, and each layer has its own size. This is the most that crosses.
Bytes most_between_layers(const Graph& graph, std::int64_t samples) {
  const std::vector<std::int32_t> last_use = last_uses(graph);
  std::vector<Bytes> changes(graph.blocks + 2);
  for (const Operation& operation : graph.operations) {
    const TensorId result = operation.outputs[0].tensor;
    const Bytes bytes = activation_bytes(graph.tensors[result], 1, 1);
    changes[operation.layer] += bytes;
    changes[graph.operations[last_use[result]].layer] -= bytes;
  }
  std::partial_sum(changes.begin(), changes.end(), changes.begin());
  return checked_product(std::max<Bytes>(1, std::ranges::max(changes)), samples);
}

}  // namespace

std::int64_t Workload::most_tokens() const {
  return std::ranges::max_element(loops, {}, &Loop::tokens)->tokens;
}

Batch wave_of(const Batch& batch, std::int32_t wave_slices) {
  return {wave_slices == 0 ? batch.sequences : std::min(batch.sequences, wave_slices * batch.slice_size),
          batch.slice_size};
}

Workload workload_of(const Job& job, std::optional<std::int64_t> slice,
                     std::optional<std::int64_t> most_tokens) {
  Workload work{.batch = {job.batch, std::min(job.batch, slice.value_or(job.batch))},
                .plain_attention = job.plain_attention};
  const auto read = [&](const char* name, std::int64_t tokens) {
    const std::int64_t step = std::min(tokens, most_tokens.value_or(tokens));
    const std::int64_t rest = tokens % step;
    work.loops.push_back({name, tokens / step, step, job.depth});
    if (rest > 0) work.loops.push_back({name, 1, rest, job.depth + tokens - rest});
  };
  if (job.kind == JobKind::forward) {
    // An image is one row, as a token is.
    read("forward", std::max<std::int64_t>(job.sequence, 1));
  } else {
    const std::int64_t decode_steps = job.prompt > 0 ? job.output - 1 : job.output;
    if (job.prompt > 0) read("prefill", job.prompt);
    if (decode_steps > 0) work.loops.push_back({"decode", decode_steps, 1, job.depth + job.prompt});
  }
  work.positions = work.loops.back().past(work.loops.back().iterations);
  return work;
}

Tiling::Tiling(const Graph& graph) : graph_(graph), tile_bytes_(smallest_tile) {
  for (const Tensor& tensor : graph.tensors) {
    const bool in_block = tensor.layer >= 1 && tensor.layer <= graph.blocks;
    if (in_block && tensor.is_weight()) tile_bytes_ = std::max(tile_bytes_, tensor.bytes);
  }
}

std::int64_t Tiling::tile_rows(const Operation& operation) const {
  if (operation.kind != OperationKind::matmul || operation.attributes.transposed) return 0;
  const Tensor& weight = graph_.tensors[operation.weight];
  if (weight.bytes <= tile_bytes_) return 0;
  const std::int64_t count = std::min(most_tiles, ceil_div(weight.bytes, tile_bytes_));
  return std::min(weight.rows, round_up(ceil_div(weight.rows, count), tile_row_multiple));
}

std::vector<Tile> Tiling::tiles(const Operation& operation) const {
  const std::int64_t rows = tile_rows(operation);
  if (rows == 0) return {Tile{}};
  const std::int64_t all_rows = graph_.tensors[operation.weight].rows;
  std::vector<Tile> tiles;
  for (std::int64_t first = 0; first < all_rows; first += rows) {
    tiles.push_back(
        {static_cast<std::int32_t>(first), static_cast<std::int32_t>(std::min(rows, all_rows - first))});
  }
  return tiles;
}

Bytes Tiling::piece_bytes(const Operation& operation) const {
  return tile_extent(graph_.tensors[operation.weight], {0, static_cast<std::int32_t>(tile_rows(operation))})
      .bytes;
}

Bytes hidden_bytes(const Graph& graph, std::int64_t sequences, std::int64_t tokens) {
  if (takes_samples(graph)) return most_between_layers(graph, sequences);
  const auto first_block = std::ranges::find(graph.operations, 1, &Operation::layer);
  return activation_bytes(graph.tensors[std::prev(first_block)->outputs[0].tensor], sequences, tokens);
}

Bytes score_bytes(const Graph& graph, const Operation& attention, std::int64_t sequences, const Loop& loop) {
  const std::int64_t patches = positions_in_row(graph, attention);
  const std::int64_t rows =
      checked_product(checked_product(sequences, loop.tokens * patches), attention.attributes.heads);
  const DataType& type = graph.tensors[attention.outputs[0].tensor].type;
  return checked_product(rows, 2 * type.bytes_of(patches * loop.past(loop.iterations)));
}

std::vector<std::int32_t> last_uses(const Graph& graph) {
  std::vector<std::int32_t> last(graph.tensors.size(), -1);
  for (std::int32_t index = 0; index < std::ssize(graph.operations); ++index) {
    const Operation& operation = graph.operations[index];
    for (const Operand& input : operation.inputs) last[input.tensor] = index;
    for (const Operand& output : operation.outputs) last[output.tensor] = index;
    for (const TensorId held : {operation.weight, operation.bias, operation.cache}) {
      if (held != no_tensor) last[held] = index;
    }
  }
  return last;
}

}  // namespace spillcast
