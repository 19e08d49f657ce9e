#include <cmath>
#include <utility>

#include "sim/machine/convolution_time.hpp"
#include "sim/machine/gpu_time_gemm.hpp"
#include "sim/machine/gpu_time_limits.hpp"

namespace spillcast {
namespace {

/// Tensor cores load channels in runs of 16 bytes.
constexpr double run_bits = 128;
/// A kernel with no matrix tiles loads an operand for each multiplication, and an SM loads for a quarter of
/// its lanes. Assumed: no grouped convolution was timed.
constexpr double direct_share = 0.25;

class Convolution {
 public:
  Convolution(const Gpu& gpu, const ConvolutionShape& shape, const KernelConstants& constants)
      : gpu_(gpu),
        shape_(shape),
        constants_(constants),
        limits_(gpu, constants),
        tensor_cores_(shape.bits <= 16 ? limits_.sixteen_bit().tensor_cores
                                       : shape.tf32 && limits_.tf32().tensor_cores) {}

  KernelTime time() const {
    KernelTime fastest = implicit_gemm();
    const auto consider = [&](const KernelTime& other) {
      fastest = other.seconds < fastest.seconds ? other : fastest;
    };
    const std::int64_t side = shape_.filter_height;
    if (shape_.pass == ConvolutionPass::input_gradient && !tensor_cores_) consider(scattered());
    if (shape_.groups > 1) {
      consider(direct());
    } else if (!tensor_cores_ && shape_.stride == 1 && shape_.dilation == 1 && side == shape_.filter_width) {
      if (side == 3 && !is_weight_gradient()) consider(fused_winograd());
      if (side == 3 || side == 5) consider(staged_winograd(side == 3 ? 6 : 13));
    }
    fastest.flops = shape_.flops();
    return fastest;
  }

 private:
  bool is_weight_gradient() const { return shape_.pass == ConvolutionPass::weight_gradient; }

  static KernelTime with_floor(KernelTime time, double seconds) {
    time.seconds += seconds;
    time.floor_seconds += seconds;
    return time;
  }

  /// Tiles of a product whose patches are gathered as it goes.
  KernelTime implicit_gemm() const {
    ConvolutionShape padded = shape_;
    if (tensor_cores_) {
      const auto run = static_cast<std::int64_t>(run_bits / shape_.bits);
      padded.channels = round_up(shape_.channels / shape_.groups, run) * shape_.groups;
    }
    GemmShape product = padded.as_gemm();
    double share = tensor_cores_ ? constants_.convolution_tensor_share : constants_.convolution_share;
    double floor =
        tensor_cores_ ? constants_.convolution_tensor_floor_seconds : constants_.convolution_floor_seconds;
    if (shape_.pass == ConvolutionPass::input_gradient) {
      // Each pixel of the input gathers from the outputs. With a stride, most taps meet none.
      const double taps = static_cast<double>(shape_.filter_height * shape_.filter_width);
      const double useful = 1 / static_cast<double>(shape_.stride * shape_.stride);
      const double waste = tensor_cores_ ? constants_.tensor_stride_waste : constants_.stride_waste;
      const std::int64_t filters = shape_.filters / shape_.groups;
      product.m = static_cast<double>(shape_.batch) * static_cast<double>(shape_.height * shape_.width);
      product.n = shape_.channels / shape_.groups;
      product.k = static_cast<std::int64_t>(
          std::ceil(static_cast<double>(filters) * taps * (useful + waste * (1 - useful))));
      share *= constants_.input_gradient_share;
    }
    if (is_weight_gradient()) {
      share *= tensor_cores_ ? constants_.tensor_weight_gradient_share : constants_.weight_gradient_share;
      floor += tensor_cores_ ? 0 : constants_.weight_gradient_seconds;
    }
    return with_floor(tiled_time(product, {shape_.tf32, shape_.bytes(), share}), floor);
  }

  /// The input's gradient as a product for each patch, which is then added to the pixels under it. It suits
  /// an input of few channels.
  KernelTime scattered() const {
    const GemmMode mode{false, shape_.bytes(), constants_.scatter_share};
    return with_floor(tiled_time(shape_.as_gemm(), mode),
                      constants_.convolution_floor_seconds + constants_.floor_seconds);
  }

  /// A tile's long side lies along the pixels, and its short side is never under 32.
  KernelTime tiled_time(GemmShape product, const GemmMode& mode) const {
    const auto across = static_cast<double>(std::max<std::int64_t>(product.n, shape_.groups == 1 ? 32 : 1));
    product.n = static_cast<std::int64_t>(std::exchange(product.m, across));
    return kernel_time(gpu_, product, mode, constants_);
  }

  /// One product over the tiles of `outputs` x `outputs` pixels, for each point of a transformed tile.
  GemmShape tile_products(std::int64_t outputs, std::int64_t points) const {
    ConvolutionShape tiled = shape_;
    tiled.filter_height = tiled.filter_width = 1;
    tiled.output_height = ceil_div(shape_.output_height, outputs);
    tiled.output_width = ceil_div(shape_.output_width, outputs);
    GemmShape product = tiled.as_gemm();
    product.batch = static_cast<double>(points);
    return product;
  }

  /// F(2 x 2, 3 x 3) in one kernel: 16 multiplications for 4 outputs, in place of 36.
  KernelTime fused_winograd() const {
    GemmShape product = tile_products(2, 1);
    product.k = 16 * round_up(product.k, 8);
    const GemmMode mode{false, shape_.bytes(), constants_.fused_winograd_share};
    return with_floor(tiled_time(product, mode),
                      constants_.convolution_floor_seconds + constants_.floor_seconds);
  }

  /// Larger tiles save more, but three more kernels transform the operands and the result through memory.
  KernelTime staged_winograd(std::int64_t tile) const {
    const GemmShape product = tile_products(tile - shape_.filter_height + 1, tile * tile);
    const auto n = static_cast<double>(product.n);
    const auto k = static_cast<double>(product.k);
    const double bytes = shape_.bytes() + product.batch * (product.m * (n + k) + n * k) * shape_.bits / 8;
    const double transforms =
        limits_.demand(bytes, 0, limits_.fp32()).dram_seconds / constants_.transform_share;
    KernelTime time = tiled_time(product, {.share = constants_.staged_winograd_share});
    time.seconds += transforms;
    time.memory_seconds += transforms;
    time.bytes += bytes;
    return with_floor(time, constants_.transform_floor_seconds);
  }

  KernelTime direct() const {
    const Arithmetic lanes = limits_.fp32();
    return limits_.time_of(limits_.demand(shape_.bytes(), shape_.flops(), lanes),
                           shape_.flops() / (direct_share * lanes.flops_per_s), constants_.floor_seconds);
  }

  const Gpu& gpu_;
  const ConvolutionShape& shape_;
  const KernelConstants& constants_;
  GpuLimits limits_;
  bool tensor_cores_;
};

}  // namespace

KernelTime kernel_time(const Gpu& gpu, const ConvolutionShape& shape, const KernelConstants& constants) {
  return Convolution(gpu, shape, constants).time();
}

}  // namespace spillcast
