// Convolutions on cuBLAS. The patches of a chunk of output positions are unfolded into the scratch memory as
// [channel and tap][position], beside their outputs as [filter][position].
#include "kernels/cuda/map.cuh"
#include "kernels/cuda/operations.hpp"

namespace spillcast::kernels::cuda {
namespace {

/// A chunk of whole tiles wastes none of cuBLAS's work.
constexpr std::int64_t chunk_multiple = 128;

/// Some positions of one group, counted through all samples.
struct Chunk {
  Convolution shape;
  std::int64_t group;
  std::int64_t first;
  std::int64_t count;
  float* patches;
  float* outputs;

  /// Where a filter's value for one of these positions lies in y or dy.
  template <class Element>
  __device__ Element* output_in(const Matrix<Element>& images, std::int64_t filter,
                                std::int64_t index) const {
    const std::int64_t plane = shape.window.output_plane();
    return images.row((first + index) / plane) + (group * shape.filters + filter) * plane +
           (first + index) % plane;
  }
  std::int64_t first_weight() const { return group * shape.filters * shape.filter_values(); }
};

template <class Body>
void for_chunks(const Convolution& shape, std::int64_t samples, const Queue& queue, const Body& body) {
  const std::int64_t room = queue.scratch_bytes / 4;
  require_at_most(shape.filter_values() + shape.filters, room, "values of a filter");
  std::int64_t most = room / (shape.filter_values() + shape.filters);
  if (most > chunk_multiple) most -= most % chunk_multiple;
  auto* patches = reinterpret_cast<float*>(queue.scratch);
  const std::int64_t positions = samples * shape.window.output_plane();
  for (std::int64_t group = 0; group < shape.groups; ++group) {
    for (std::int64_t first = 0; first < positions; first += most)
      body(Chunk{shape, group, first, lesser(most, positions - first), patches,
                 patches + most * shape.filter_values()});
  }
}

struct Unfold {
  Chunk chunk;
  Input x;

  __device__ void operator()(std::int64_t row, std::int64_t index) const {
    const Window& window = chunk.shape.window;
    const std::int64_t position = chunk.first + index;
    const auto place = static_cast<int>(position % window.output_plane());
    const auto tap = static_cast<int>(row % window.taps());
    const int down = window.down.input_at(place / window.across.outputs, tap / window.across.taps);
    const int across = window.across.input_at(place % window.across.outputs, tap % window.across.taps);
    const std::int64_t channel = chunk.group * chunk.shape.channels + row / window.taps();
    const float* plane = x.row(position / window.output_plane()) + channel * window.input_plane();
    chunk.patches[row * chunk.count + index] = window.down.holds(down) && window.across.holds(across)
                                                   ? plane[down * window.across.inputs + across]
                                                   : 0;
  }
};

/// Each input collects from the patches that hold it, which needs no atomic sums.
struct Fold {
  Chunk chunk;
  std::int64_t first_sample;
  Output dx;

  __device__ void operator()(std::int64_t row, std::int64_t column) const {
    const Window& window = chunk.shape.window;
    const auto place = static_cast<int>(column % window.input_plane());
    const std::int64_t start = (first_sample + row) * window.output_plane() - chunk.first;
    const float* taps = chunk.patches + column / window.input_plane() * window.taps() * chunk.count;
    float sum = 0;
    for (int down = 0; down < window.down.taps; ++down) {
      const int line = window.down.output_at(place / window.across.inputs, down);
      for (int across = 0; across < window.across.taps && line >= 0; ++across) {
        const int output = window.across.output_at(place % window.across.inputs, across);
        const std::int64_t index = start + line * window.across.outputs + output;
        if (output >= 0 && index >= 0 && index < chunk.count)
          sum += taps[(down * window.across.taps + across) * chunk.count + index];
      }
    }
    float& value =
        dx.row(first_sample + row)[chunk.group * chunk.shape.channels * window.input_plane() + column];
    // A sample that began in the chunk before has a part of its sum already.
    value = start < 0 ? value + sum : sum;
  }
};

struct PlaceOutputs {
  Chunk chunk;
  const float* bias;
  Output y;

  __device__ void operator()(std::int64_t filter, std::int64_t index) const {
    *chunk.output_in(y, filter, index) = chunk.outputs[filter * chunk.count + index] +
                                         (bias ? bias[chunk.group * chunk.shape.filters + filter] : 0);
  }
};

struct CollectOutputs {
  Chunk chunk;
  Input dy;

  __device__ void operator()(std::int64_t filter, std::int64_t index) const {
    chunk.outputs[filter * chunk.count + index] = *chunk.output_in(dy, filter, index);
  }
};

struct Factor {
  const float* data;
  std::int64_t stride;
  bool transposed = false;
};

/// c[rows, columns] = a * b, all row-major. cuBLAS is column-major, so it is asked for c^T = b^T * a^T.
void multiply(const Factor& a, const Factor& b, const Gradient& c, std::int64_t rows, std::int64_t columns,
              std::int64_t depth, const Queue& queue) {
  const float alpha = 1;
  const float beta = c.adds ? 1 : 0;
  const auto turn = [](const Factor& factor) { return factor.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  check(cublasGemmEx(queue.blas, turn(b), turn(a), static_cast<int>(columns), static_cast<int>(rows),
                     static_cast<int>(depth), &alpha, b.data, CUDA_R_32F, static_cast<int>(b.stride), a.data,
                     CUDA_R_32F, static_cast<int>(a.stride), &beta, c.data, CUDA_R_32F,
                     static_cast<int>(columns), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmEx");
}

}  // namespace

void enqueue(const Convolve& kernel, const Queue& queue) {
  const std::int64_t values = kernel.shape.filter_values();
  const std::int64_t filters = kernel.shape.filters;
  for_chunks(kernel.shape, kernel.y.rows, queue, [&](const Chunk& chunk) {
    map_values("unfold", Unfold{chunk, kernel.x}, values, chunk.count, queue.stream);
    multiply({kernel.weight + chunk.first_weight(), values}, {chunk.patches, chunk.count}, {chunk.outputs},
             filters, chunk.count, values, queue);
    map_values("place outputs", PlaceOutputs{chunk, kernel.bias, kernel.y}, filters, chunk.count,
               queue.stream);
  });
}

void enqueue(const ConvolveInputGradient& kernel, const Queue& queue) {
  const Convolution& shape = kernel.shape;
  const std::int64_t plane = shape.window.output_plane();
  for_chunks(shape, kernel.dy.rows, queue, [&](const Chunk& chunk) {
    map_values("collect outputs", CollectOutputs{chunk, kernel.dy}, shape.filters, chunk.count, queue.stream);
    multiply({kernel.weight + chunk.first_weight(), shape.filter_values(), true},
             {chunk.outputs, chunk.count}, {chunk.patches}, shape.filter_values(), chunk.count, shape.filters,
             queue);
    const std::int64_t first_sample = chunk.first / plane;
    map_values("fold", Fold{chunk, first_sample, kernel.dx},
               divide_up(chunk.first + chunk.count, plane) - first_sample,
               shape.channels * shape.window.input_plane(), queue.stream);
  });
}

void enqueue(const ConvolveWeightGradient& kernel, const Queue& queue) {
  const std::int64_t values = kernel.shape.filter_values();
  const std::int64_t filters = kernel.shape.filters;
  for_chunks(kernel.shape, kernel.dy.rows, queue, [&](const Chunk& chunk) {
    map_values("unfold", Unfold{chunk, kernel.x}, values, chunk.count, queue.stream);
    map_values("collect outputs", CollectOutputs{chunk, kernel.dy}, filters, chunk.count, queue.stream);
    multiply({chunk.outputs, chunk.count}, {chunk.patches, chunk.count, true},
             {kernel.weight.data + chunk.first_weight(), kernel.weight.adds || chunk.first > 0}, filters,
             values, chunk.count, queue);
  });
}

// A single row may come with any stride, but cuBLAS refuses one below the row's length.
void enqueue(const MatmulWeightGradient& kernel, const Queue& queue) {
  const Input& x = kernel.x;
  const Input& dy = kernel.dy;
  multiply({dy.data, greater(dy.stride, dy.columns), true}, {x.data, greater(x.stride, x.columns)},
           kernel.weight, dy.columns, x.columns, x.rows, queue);
}

}  // namespace spillcast::kernels::cuda
