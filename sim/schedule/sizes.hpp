#pragma once

#include "sim/schedule/schedule.hpp"

namespace spillcast {

/// The rows that an activation has in one pass.
std::int64_t rows_of(const Tensor& activation, std::int64_t sequences, std::int64_t tokens);
Bytes activation_bytes(const Tensor& activation, std::int64_t sequences, std::int64_t tokens);
/// Of a weight or an activation.
Bytes tensor_bytes(const Tensor& tensor, std::int64_t sequences, std::int64_t tokens);

/// One position of a cache, for these sequences together.
Bytes cache_row_bytes(const Tensor& cache, std::int64_t sequences);
/// A cache with room for `positions`, or for its window if that is less.
Bytes cache_bytes(const Tensor& cache, std::int64_t sequences, std::int64_t positions);

struct Extent {
  Bytes offset = 0;
  Bytes bytes = 0;
};

Extent tile_extent(const Tensor& weight, const Tile& tile);

/// Whether the operation uses only some rows or experts of its weight, which a gather can choose.
bool chooses_from_weight(const Operation& operation);

/// What such an operation chooses in one pass.
struct Choice {
  /// One row, or one expert.
  Bytes slot_bytes = 0;
  std::int64_t most = 0;
  /// With each token routed on its own.
  double expected = 0;
};

Choice choice_of(const Graph& graph, const Operation& operation, const Tensor& weight, std::int64_t sequences,
                 std::int64_t tokens);

/// The part of its ranges that a copy moves in one iteration.
Extent copied_extent(const Schedule& schedule, const Phase& phase, const Step& copy, std::int64_t iteration);

/// The bytes of `range` that a step is expected to read in one iteration.
double bytes_read(const Schedule& schedule, const Phase& phase, const Step& step, const Range& range,
                  std::int64_t iteration);

}  // namespace spillcast
