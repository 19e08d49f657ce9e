#pragma once

#include <string>
#include <variant>
#include <vector>

#include "sim/machine/convolution_time.hpp"

namespace spillcast {

/// One row of a table of measured kernel times.
struct KernelTiming {
  int line = 0;
  /// Why the row could not be read. If set, only `line` is valid besides.
  std::string problem;
  Gpu gpu;
  std::variant<GemmShape, AttentionShape, ElementwiseShape, ConvolutionShape> shape;
  /// "gemm bf16", "attention decode", "elementwise fp32"
  std::string type;
  /// "m 16, n 4096, k 4096"
  std::string sizes;
  /// Who timed it. Rows with one source share a timing overhead.
  std::string source;
  double seconds = 0;
};

/// Reads a CSV table of GEMM, attention, elementwise or convolution timings, which its columns tell apart.
/// Throws bad input if it is none of them.
std::vector<KernelTiming> read_kernel_timings(const std::string& path);

/// The model's time for the row, with no timing overhead.
double modelled_seconds(const KernelTiming& timing,
                        const KernelConstants& constants = fitted_kernel_constants());

}  // namespace spillcast
