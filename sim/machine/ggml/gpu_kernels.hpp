#pragma once

#include "sim/machine/engine_constants.hpp"
#include "sim/machine/ggml/build.hpp"
#include "sim/machine/ggml/work.hpp"
#include "sim/machine/gpu_time_limits.hpp"

namespace spillcast::ggml {

/// The times of ggml's CUDA kernels. Activations are fp32.
class GpuKernels {
 public:
  GpuKernels(const Gpu& gpu, const EngineConstants& constants, const Settings& settings)
      : gpu_(gpu), constants_(constants), settings_(settings), limits_(gpu, fitted_kernel_constants()) {}

  /// Elementwise kernels that read and write `bytes` in all.
  Work passes(double kernels, double bytes) const;
  Work product(const Product& product) const;
  Work attention(const AttentionShape& shape) const;

 private:
  bool has(Feature feature) const { return settings_.build.has(feature); }
  bool has_tensor_cores() const { return limits_.sixteen_bit().tensor_cores; }
  bool uses_integer_tiles(const Product& product) const;
  bool shares_keys(const AttentionShape& shape) const;
  double unpacking_clocks(const Product& product) const;
  double attention_clocks(double products) const;

  /// `sm_clocks` are summed over all SMs.
  Work run(double kernels, double dram_bytes, double sm_clocks, double flops) const;
  Work vector_product(const Product& product) const;
  Work integer_product(const Product& product) const;
  Work cublas_product(const Product& product) const;

  const Gpu& gpu_;
  const EngineConstants& constants_;
  const Settings& settings_;
  GpuLimits limits_;
};

}  // namespace spillcast::ggml
