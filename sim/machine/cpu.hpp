#pragma once

#include "base/names.hpp"
#include "sim/machine/kernel_shapes.hpp"

namespace spillcast {

enum class Isa : std::uint8_t { avx2, avx512, amx, neon };

constexpr auto names_of(Isa /*tag*/) {
  return name_list("avx2", "avx512", "amx", "neon");
}

struct Cpu {
  int sockets = 1;
  /// Physical, all sockets together.
  int cores = 0;
  /// Those of `cores` that are efficiency cores.
  int small_cores = 0;
  Isa isa = Isa::avx2;
  double clock_hz = 0;
  /// What the average core delivers of the nominal arithmetic of `isa`: less with half-width pipes or small
  /// cores.
  double vector_share = 1;
  /// What all cores together can read from RAM: the DRAM's rate, or less if the cores are few.
  double read_bytes_per_s = 0;
  /// The same if the cores were enough: the DRAM's rate, or that of the links between chiplets.
  double fabric_bytes_per_s = 0;
  /// What the RAM's channels carry on paper, or 0 where its rate was measured.
  double channel_bytes_per_s = 0;
  /// One thread's memcpy, in bytes copied.
  double memcpy_bytes_per_s = 0;
  /// Until a thread that sleeps on another's work goes on. Only calibration gives it.
  double wake_s = 0;
};

KernelTime kernel_time(const Cpu& cpu, const GemmShape& shape);
KernelTime kernel_time(const Cpu& cpu, const AttentionShape& shape);
KernelTime kernel_time(const Cpu& cpu, const ElementwiseShape& shape);

}  // namespace spillcast
