#pragma once

#include "sim/machine/cpu.hpp"
#include "sim/machine/engine_constants.hpp"
#include "sim/machine/ggml/build.hpp"
#include "sim/machine/ggml/work.hpp"

namespace spillcast::ggml {

/// The times of ggml's CPU kernels. Activations are fp32.
class CpuKernels {
 public:
  /// No `threads` is one for each core.
  CpuKernels(const Cpu& cpu, int threads, const EngineConstants& constants, const Settings& settings);

  /// Elementwise kernels that read and write `bytes` in all.
  Work passes(double kernels, double bytes) const;
  Work product(const Product& product) const;
  Work attention(const AttentionShape& shape) const;

 private:
  bool has(Feature feature) const { return settings_.build.has(feature); }
  bool uses_amx(const Product& product) const;
  double rows_per_unpacking(const Product& product) const;

  /// `clocks` are summed over all cores, and are those of a core with AVX2.
  Work run(double kernels, double dram_bytes, double clocks, double flops) const;

  const Cpu& cpu_;
  const EngineConstants& constants_;
  const Settings& settings_;
  double threads_;
  double dram_bytes_per_s_;
  double core_bytes_per_s_;
  double clocks_per_s_;
  /// Multiplications that the matrix kernels do in one such clock.
  double tile_rate_;
};

}  // namespace spillcast::ggml
