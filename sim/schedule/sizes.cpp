#include "sim/schedule/sizes.hpp"

#include <algorithm>
#include <cmath>

namespace spillcast {
namespace {

Extent past_extent(const Range& cache, Bytes row_bytes, std::int64_t past) {
  return {0, std::min(past, cache.bytes / row_bytes) * row_bytes};
}

Extent fresh_extent(const Range& cache, Bytes row_bytes, std::int64_t past, std::int64_t tokens) {
  const std::int64_t slots = cache.bytes / row_bytes;
  const bool wraps = past % slots + tokens > slots;
  return wraps ? Extent{0, cache.bytes} : Extent{past % slots * row_bytes, tokens * row_bytes};
}

/// Of the experts, where each token takes `share` of them. After the first token, an expert's visits are
/// Poisson at its own rate, and the rates follow a gamma distribution.
double share_never_chosen(double share, double tokens, double evenness) {
  if (evenness <= 0 || share >= 1) return std::pow(1 - share, tokens);
  return (1 - share) * std::pow(1 - (tokens - 1) * std::log1p(-share) / evenness, -evenness);
}

}  // namespace

std::int64_t rows_of(const Tensor& activation, std::int64_t sequences, std::int64_t tokens) {
  return activation.per == Rows::sequence ? sequences : checked_product(sequences, tokens);
}

Bytes activation_bytes(const Tensor& activation, std::int64_t sequences, std::int64_t tokens) {
  return checked_product(rows_of(activation, sequences, tokens),
                         activation.type.bytes_of(activation.columns));
}

Bytes tensor_bytes(const Tensor& tensor, std::int64_t sequences, std::int64_t tokens) {
  return tensor.is_weight() ? tensor.bytes : activation_bytes(tensor, sequences, tokens);
}

Bytes cache_row_bytes(const Tensor& cache, std::int64_t sequences) {
  return checked_product(sequences, cache.type.bytes_of(cache.columns));
}

Bytes cache_bytes(const Tensor& cache, std::int64_t sequences, std::int64_t positions) {
  const std::int64_t slots = cache.rows > 0 ? std::min(cache.rows, positions) : positions;
  return checked_product(slots, cache_row_bytes(cache, sequences));
}

Extent tile_extent(const Tensor& weight, const Tile& tile) {
  if (tile.rows == 0) return {0, weight.bytes};
  // Exact for whole rows, and still a partition where a known total size left a remainder.
  const auto start_of = [&](std::int64_t row) {
    return weight.bytes / weight.rows * row + weight.bytes % weight.rows * row / weight.rows;
  };
  const Bytes start = start_of(tile.first_row);
  return {start, start_of(std::int64_t{tile.first_row} + tile.rows) - start};
}

bool chooses_from_weight(const Operation& operation) {
  return operation.kind == OperationKind::embed || operation.kind == OperationKind::add_positions ||
         operation.kind == OperationKind::expert_matmul;
}

Choice choice_of(const Graph& graph, const Operation& operation, const Tensor& weight, std::int64_t sequences,
                 std::int64_t tokens) {
  const std::int64_t rows = rows_of(graph.tensors[operation.outputs[0].tensor], sequences, tokens);
  if (operation.kind != OperationKind::expert_matmul) {
    const std::int64_t chosen = operation.kind == OperationKind::embed ? rows : tokens;
    return {ceil_div(weight.bytes, weight.rows), chosen, static_cast<double>(chosen)};
  }
  const double experts = weight.experts;
  const std::int64_t used = operation.attributes.experts_used;
  const double never_chosen = share_never_chosen(
      static_cast<double>(used) / experts, static_cast<double>(rows), operation.attributes.routing_evenness);
  return {ceil_div(weight.bytes, weight.experts),
          std::min<std::int64_t>(weight.experts, checked_product(rows, used)), experts * (1 - never_chosen)};
}

Extent copied_extent(const Schedule& schedule, const Phase& phase, const Step& copy, std::int64_t iteration) {
  const Range& source = phase.reads(copy).front();
  const Tensor& tensor = schedule.graph->tensors[source.tensor];
  if (tensor.per != Rows::position) return {0, source.bytes};
  const Bytes row_bytes = cache_row_bytes(tensor, schedule.batch.sequences_in(source.slice));
  const StreamKind kind = schedule.streams[copy.stream].kind;
  if (kind != StreamKind::store && kind != StreamKind::write) {
    return past_extent(source, row_bytes, phase.past(iteration));
  }
  return fresh_extent(source, row_bytes, phase.past(iteration), phase.tokens);
}

double bytes_read(const Schedule& schedule, const Phase& phase, const Step& step, const Range& range,
                  std::int64_t iteration) {
  const Tensor& tensor = schedule.graph->tensors[range.tensor];
  const Operation& operation = schedule.operation_of(step);
  const std::int64_t sequences = schedule.batch.sequences_in(step.slice);
  const bool whole_copy = step.kind != StepKind::compute && step.kind != StepKind::gather && !range.gathered;
  if (whole_copy) return static_cast<double>(copied_extent(schedule, phase, step, iteration).bytes);
  if (tensor.per == Rows::position) {
    return static_cast<double>(
        past_extent(range, cache_row_bytes(tensor, sequences), phase.past(iteration)).bytes);
  }
  if (tensor.is_weight() && chooses_from_weight(operation)) {
    const Choice choice = choice_of(*schedule.graph, operation, tensor, sequences, phase.tokens);
    return choice.expected * static_cast<double>(choice.slot_bytes);
  }
  return static_cast<double>(range.bytes);
}

}  // namespace spillcast
