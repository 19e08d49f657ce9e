#pragma once

#include "sim/machine/cpu.hpp"
#include "sim/machine/gpu_time.hpp"

namespace spillcast {

enum class ConvolutionPass : std::uint8_t { forward, input_gradient, weight_gradient };

/// A two-dimensional convolution, by the sizes of its forward pass whichever pass is timed.
struct ConvolutionShape {
  ConvolutionPass pass = ConvolutionPass::forward;
  std::int64_t batch = 1;
  /// Of the input, all groups together.
  std::int64_t channels = 0;
  std::int64_t height = 0;
  std::int64_t width = 0;
  std::int64_t filters = 0;
  std::int64_t filter_height = 1;
  std::int64_t filter_width = 1;
  std::int64_t output_height = 0;
  std::int64_t output_width = 0;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t groups = 1;
  /// Of each value: 32 or 16.
  double bits = 32;
  /// 32-bit values may be multiplied on tensor cores, where the GPU can.
  bool tf32 = false;

  /// Done directly. It is the same for each pass.
  double flops() const;
  /// Of the input, the weight and the output, each once.
  double bytes() const;
  /// Each pass as one matrix product for each group, over the image's patches.
  GemmShape as_gemm() const;
  bool operator==(const ConvolutionShape&) const = default;
};

/// The fastest of the algorithms that cuDNN chooses among.
KernelTime kernel_time(const Gpu& gpu, const ConvolutionShape& shape,
                       const KernelConstants& constants = fitted_kernel_constants());
/// A product over patches that are gathered in cache.
KernelTime kernel_time(const Cpu& cpu, const ConvolutionShape& shape);

}  // namespace spillcast
